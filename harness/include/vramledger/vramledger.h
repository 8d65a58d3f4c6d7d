/* Memory checks inside a GPU code. Every call is safe from any thread, never throws, and works
 * with no toolkit, driver or GPU. Sizes are bytes. docs/library.md is the manual. */

#ifndef VRAMLEDGER_VRAMLEDGER_H
#define VRAMLEDGER_VRAMLEDGER_H

/* NOLINTBEGIN(modernize-*): this is C. */

#include <stddef.h>
#include <stdint.h>

#define VRAMLEDGER_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum vramledger_status {
  VRAMLEDGER_OK = 0,
  VRAMLEDGER_UNAVAILABLE = 1, /* no toolkit, driver, GPU or reading */
  VRAMLEDGER_MISUSE = 2,      /* the logger gets the details */
  VRAMLEDGER_EXCEEDED = 3     /* a memory check did not hold */
} vramledger_status;

VRAMLEDGER_API const char* vramledger_status_text(vramledger_status status);

/* Messages go to standard error until a logger is set; null restores that default. */
typedef enum vramledger_level { VRAMLEDGER_INFO = 0, VRAMLEDGER_WARNING = 1 } vramledger_level;
typedef void (*vramledger_logger)(vramledger_level level, const char* message, void* user);
VRAMLEDGER_API void vramledger_set_logger(vramledger_logger logger, void* user);

/* Ranges nest on each thread. A region is a range that is started by its id, from 0 to 4095, and
 * coloured by it. Ending what is not the innermost open range is misuse. */
VRAMLEDGER_API void vramledger_range_begin(const char* name);
VRAMLEDGER_API vramledger_status vramledger_range_end(void);
VRAMLEDGER_API vramledger_status vramledger_region_register(int id, const char* name);
VRAMLEDGER_API vramledger_status vramledger_region_begin(int id);
VRAMLEDGER_API vramledger_status vramledger_region_end(int id);
VRAMLEDGER_API vramledger_status vramledger_profiler_start(void);
VRAMLEDGER_API vramledger_status vramledger_profiler_stop(void);

/* A range named "step", which is the step range under vramledger exec. */
VRAMLEDGER_API void vramledger_step_begin(void);
VRAMLEDGER_API vramledger_status vramledger_step_end(void);

/* Declares one term of the code's own footprint, replacing an earlier one of that name. */
VRAMLEDGER_API vramledger_status vramledger_count(const char* term, int64_t bytes);
/* Names the block that holds a device pointer. */
VRAMLEDGER_API void vramledger_label(const void* pointer, const char* name);

/* The program's own allocator reports its blocks. A live pointer's size is replaced, so one fixed
 * pointer can stand for an allocator's total. */
VRAMLEDGER_API void vramledger_pool_alloc(const void* pointer, int64_t bytes);
VRAMLEDGER_API void vramledger_pool_free(const void* pointer);
/* The same for one of several pools, which may lie inside each other. `device` is CUDA's number, or
 * -1 for that of the pointer. Give both calls the same name and device. */
VRAMLEDGER_API void vramledger_pool_alloc_in(const char* pool, int device, const void* pointer,
                                             int64_t bytes);
VRAMLEDGER_API void vramledger_pool_free_in(const char* pool, int device, const void* pointer);

/* Logs this process's memory on its current GPU. Call _start once there is a context and before the
 * state is mapped, _state after it is mapped, and _sample once a step or less often. */
VRAMLEDGER_API vramledger_status vramledger_log_start(void);
VRAMLEDGER_API vramledger_status vramledger_log_state(void);
VRAMLEDGER_API vramledger_status vramledger_log_sample(const char* when);

typedef struct vramledger_device {
  char name[128];
  char uuid[64];
  int64_t memory;
  double gflops; /* FP32; negative if unknown, as is cores */
  int ordinal;   /* for cudaSetDevice or acc_set_device_num */
  int major;
  int minor;
  int clock_khz;
  int multiprocessors;
  int cores;
  int constant_memory;
  int shared_memory_per_block;
  int registers_per_block;
} vramledger_device;

/* Cards are indexed fastest first. None of these makes a context. */
VRAMLEDGER_API vramledger_status vramledger_device_count(int* count);
VRAMLEDGER_API vramledger_status vramledger_device_get(int index, vramledger_device* device);
/* Chooses the card that CTest gave. Otherwise local ranks take the cards of `gpus` ("0,2")
 * round-robin, or all cards if that is null. */
VRAMLEDGER_API vramledger_status vramledger_device_choose(const char* gpus,
                                                          vramledger_device* device);
/* Makes the current GPU the preferred location of managed memory, keeps the memory readable by the
 * CPU, and prefetches it. */
VRAMLEDGER_API vramledger_status vramledger_prefer_gpu(const void* managed, int64_t bytes);

#include "inline_ranges.h"

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*) */

#endif
