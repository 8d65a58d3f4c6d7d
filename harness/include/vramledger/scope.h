/* A scope measures what a stretch of code allocates, on any thread and GPU. gtest.hpp and
 * benchmark.hpp are built on it, and another test framework can be too. */

#ifndef VRAMLEDGER_SCOPE_H
#define VRAMLEDGER_SCOPE_H

/* NOLINTBEGIN(modernize-*): this is C. */

#include "vramledger.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vramledger_scope vramledger_scope;

typedef enum vramledger_check {
  VRAMLEDGER_NO_LEAK = 0,
  VRAMLEDGER_NO_LEAK_BUT_FIRST_USE = 1, /* allows what cuBLAS and its like keep the first time */
  VRAMLEDGER_PEAK_AT_MOST = 2,
  VRAMLEDGER_NO_GROWTH = 3,
  VRAMLEDGER_MATCHES_COUNT = 4 /* what is left equals `bytes` */
} vramledger_check;

/* The figures are of allocated + managed memory. Growth is per step, and NaN with too few steps. */
typedef struct vramledger_figures {
  int64_t peak;
  int64_t left;
  int64_t allocations;
  double growth;
} vramledger_figures;

/* Never null. Where nothing can be measured, the scope's results are VRAMLEDGER_UNAVAILABLE.
 * `find_lines` reads debug information at the close, which a benchmark doesn't want. */
VRAMLEDGER_API vramledger_scope* vramledger_scope_open(int find_lines);
/* Leaves out what libraries such as cuBLAS take for themselves, so that a test's peak does not
 * depend on the tests before it. */
VRAMLEDGER_API vramledger_scope* vramledger_scope_open_for_peak(void);
VRAMLEDGER_API void vramledger_scope_end_step(vramledger_scope* scope);
/* The first call of any of the next four functions ends the measuring. */
VRAMLEDGER_API vramledger_status vramledger_scope_figures(vramledger_scope* scope,
                                                          vramledger_figures* figures);
VRAMLEDGER_API vramledger_status vramledger_scope_check(vramledger_scope* scope,
                                                        vramledger_check check, int64_t bytes);
/* Judges the scope against BASELINES/PROFILE/NAME.json, as exec would. With `update` it stores that
 * baseline. */
VRAMLEDGER_API vramledger_status vramledger_scope_gate(vramledger_scope* scope, const char* name,
                                                       const char* baselines, int update);
/* The same for the peak alone, of one test of a program. Its baseline is named PROGRAM@TEST, and a
 * test that allocates nothing needs none. A missing baseline is VRAMLEDGER_UNAVAILABLE until the
 * program has any, and from then on VRAMLEDGER_MISUSE. */
VRAMLEDGER_API vramledger_status vramledger_scope_gate_peak(vramledger_scope* scope,
                                                            const char* program, const char* test,
                                                            const char* baselines, int update);
/* Why the latest result was not VRAMLEDGER_OK, or else empty. Valid until the next call. */
VRAMLEDGER_API const char* vramledger_scope_message(const vramledger_scope* scope);
VRAMLEDGER_API void vramledger_scope_close(vramledger_scope* scope);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*) */

#endif
