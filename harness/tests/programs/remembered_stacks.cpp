// Compares what the cache says of each stack with what unwinding says. Its frames hold old copies
// of return addresses, as those of real programs do where nothing has overwritten them.

#include <array>
#include <cstdio>
#include <map>

#include "watch/stacks/unwinder.hpp"

namespace vramledger {
namespace {

stack_cache cache;
std::map<std::vector<std::uint64_t>, stack_id> ids;
int calls = 0;
int wrong = 0;
int unwound = 0;

[[gnu::noinline]] void look_at_stack() {
  const void* frame = __builtin_frame_address(0);
  unwound_stack truth = unwind_from(frame);
  const stack_id id = ids.try_emplace(truth.addresses, ids.size()).first->second;
  ++calls;
  if (const stored_stack* known = cache.recognise(frame)) {
    wrong += known->stack != id ? 1 : 0;
    return;
  }
  ++unwound;
  if (truth.slots) cache.remember(frame, *std::move(truth.slots), {id});
}

// Its frame has the return address of its first call, whoever calls it later.
[[gnu::noinline]] void allocate() {
  static void* const first_caller = __builtin_return_address(0);
  std::array<void* volatile, 8> leftovers;
  for (void* volatile& word : leftovers) word = first_caller;
  look_at_stack();
  leftovers[0] = nullptr;
}

}  // namespace
}  // namespace vramledger

int main() {
  using namespace vramledger;
  while (calls < 300) {
    allocate();
    allocate();
    allocate();
  }
  std::printf("%d calls, %zu stacks, %d unwound, %d wrong\n", calls, ids.size(), unwound, wrong);
}
