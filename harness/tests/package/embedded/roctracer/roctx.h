#pragma once

#ifdef __cplusplus
extern "C" {
#endif

int roctxRangePushA(const char* message);
int roctxRangePop(void);

#ifdef __cplusplus
}
#endif
