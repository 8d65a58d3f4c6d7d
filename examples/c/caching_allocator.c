/* An allocator that hands out slots of one slab, so that the driver sees no leak inside it. With
 * any argument the program leaks a slot at each step. */

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <vramledger/vramledger.h>

enum { slot_bytes = 64 * 1024, slot_count = 256 };

static char* slab;
static void* free_slots[slot_count];
static int free_count;

static void* take_slot(void) {
  if (free_count == 0) abort();
  void* slot = free_slots[--free_count];
  vramledger_pool_alloc(slot, slot_bytes);
  return slot;
}

static void give_slot(void* slot) {
  vramledger_pool_free(slot);
  free_slots[free_count++] = slot;
}

int main(int count, char** words) {
  (void)words;
  vramledger_device gpu;
  const vramledger_status found = vramledger_device_choose(NULL, &gpu);
  printf("GPU: %s\n", gpu.name);
  if (found != VRAMLEDGER_OK) return 0;
  if (cudaSetDevice(gpu.ordinal) != cudaSuccess) return 1;
  if (cudaMalloc((void**)&slab, (size_t)slot_bytes * slot_count) != cudaSuccess) return 1;
  vramledger_count("slab", (int64_t)slot_bytes * slot_count);
  for (; free_count < slot_count; ++free_count)
    free_slots[free_count] = slab + (size_t)free_count * slot_bytes;

  for (int step = 0; step < 40; ++step) {
    vramledger_step_begin();
    vramledger_range_begin("assemble");
    void* matrix = take_slot();
    vramledger_label(matrix, "matrix");
    if (count == 1) give_slot(matrix);
    vramledger_range_end();
    vramledger_step_end();
  }
  return cudaFree(slab) != cudaSuccess;
}
