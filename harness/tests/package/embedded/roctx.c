#include "roctracer/roctx.h"

#include <stdio.h>

int roctxRangePushA(const char* message) {
  return printf("roctx push %s\n", message);
}
int roctxRangePop(void) {
  return puts("roctx pop");
}
