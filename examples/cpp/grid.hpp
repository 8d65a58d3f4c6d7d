#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <new>
#include <vramledger/vramledger.hpp>

// The code under test.
class grid {
 public:
  explicit grid(std::size_t cells) : cells_(cells), field_(allocate("field")) {}

  [[nodiscard]] std::size_t bytes() const { return cells_ * sizeof(double); }

  void smooth() {
    const vramledger::range range("smooth");
    const array scratch = allocate("scratch");
  }

 private:
  using array = std::unique_ptr<void, cudaError_t (*)(void*)>;

  [[nodiscard]] array allocate(const char* name) const {
    void* memory = nullptr;
    if (cudaMalloc(&memory, bytes()) != cudaSuccess) throw std::bad_alloc();
    vramledger_label(memory, name);
    return {memory, cudaFree};
  }

  std::size_t cells_;
  array field_;
};
