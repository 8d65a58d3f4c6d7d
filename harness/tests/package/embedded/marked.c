#include <stdio.h>
#include <vramledger/vramledger.h>

int main(void) {
  int count = -1;
  vramledger_region_register(3, "getghc");
  for (int pass = 0; pass < 2; ++pass) {
    vramledger_region_begin(3);
    vramledger_region_end(3);
  }
  printf("devices: %s\n", vramledger_status_text(vramledger_device_count(&count)));
  return count < 0;
}
