// A program to record on the stand-in driver: waves CELLS [STEPS], or with no words from waves.in.
// WAVES names the edits to act out.

#include <cuda.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>

#include "stand_in/stand_in.hpp"
#include "vramledger/vramledger.h"

namespace {

bool has(const char* edit) {
  const char* edits = std::getenv("WAVES");
  return edits != nullptr && std::strstr(edits, edit) != nullptr;
}

void check(CUresult result) {
  if (result != CUDA_SUCCESS) std::exit(9);
}

// Odd ranks have twice as many rows.
std::size_t share_of_this_rank() {
  const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
  return rank == nullptr ? 1 : 1 + std::stoul(rank) % 2;
}

void advance(std::size_t n, CUdeviceptr height) {
  CUdeviceptr flux = 0;
  check(cuMemAlloc(&flux, 16 * n * n));
  const auto* arena = reinterpret_cast<void*>(height);  // NOLINT(performance-no-int-to-ptr)
  const int pooled_blocks = has("busy") ? 50'001 : static_cast<int>(has("pool"));
  for (int block = 0; block < pooled_blocks; ++block) {
    vramledger_pool_alloc_in("arena", -1, arena, static_cast<std::int64_t>(4 * n));
    vramledger_pool_free_in("arena", -1, arena);
  }
  stand_in::launch("advance");
  check(cuMemFree(flux));
}

}  // namespace

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): bad words should abort
  std::size_t n = count > 1 ? std::stoul(words[1]) : 0;
  if (count == 1) std::ifstream("waves.in") >> n;
  std::cout << "cells: " << n << '\n' << std::flush;
  if (has("even") && n % 2 != 0) {
    std::cerr << "the cells must be even\n";
    return 1;
  }
  CUcontext context = nullptr;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
  stand_in::hold(0, (has("stack") ? 400 : 200) * stand_in::mib);  // as a kernel's stack does

  CUdeviceptr height = 0;
  CUdeviceptr salt = 0;
  const std::size_t bytes = 8 * (n + 2) * (n + 2) * share_of_this_rank();
  check(cuMemAlloc(&height, bytes));
  if (has("salt")) check(cuMemAlloc(&salt, 8 * n * n));  // the leaking line
  if (has("count"))
    vramledger_count("fields", static_cast<std::int64_t>(has("recount") ? 2 * bytes : bytes));
  for (int step = count > 2 ? std::stoi(words[2]) : 20; step > 0; --step) advance(n, height);
  check(cuMemFree(height));
}
