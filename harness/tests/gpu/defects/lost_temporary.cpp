// A temporary of 256 bytes is lost at every call. The twin frees each one two steps later.

#include <deque>

#include "gpu/cuda_program.hpp"

namespace {

void* solve() {
  const program::range range("solve");
  void* temporary = nullptr;
  CHECK(cudaMalloc(&temporary, 256));
  return temporary;
}

}  // namespace

int main(int count, char** words) {
  const bool frees = program::mode_of(count, words) == "twin";
  std::deque<void*> pending;
  const auto keep_at_most = [&](std::size_t most) {
    for (; frees && pending.size() > most; pending.pop_front()) CHECK(cudaFree(pending.front()));
  };
  program::run_steps([&](int) {
    pending.push_back(solve());
    keep_at_most(2);
  });
  keep_at_most(0);
}
