#include "watch/stacks/unwinder.hpp"

#include <unwind.h>

#include "common/base/limits.hpp"

namespace vramledger {
namespace {

// The driver, CUPTI and the watcher lie innermost, and their frames are not kept.
constexpr std::size_t most_unwound = limits::stack_depth + 24;

struct unwound_frame {
  std::uint64_t return_address = 0;
  const std::uint64_t* stack_pointer = nullptr;  // when it made its call
  bool was_interrupted = false;
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* found) {
  auto& frames = *static_cast<std::vector<unwound_frame>*>(found);
  int was_interrupted = 0;
  const std::uint64_t address = _Unwind_GetIPInfo(context, &was_interrupted);
  if (address == 0) return _URC_END_OF_STACK;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* stack_pointer = reinterpret_cast<const std::uint64_t*>(_Unwind_GetCFA(context));
  // The vector has room, so nothing is thrown through the unwinder.
  frames.push_back({.return_address = address,
                    .stack_pointer = stack_pointer,
                    .was_interrupted = was_interrupted != 0});
  return frames.size() == most_unwound ? _URC_END_OF_STACK : _URC_NO_REASON;
}

#ifdef __x86_64__
constexpr bool call_pushes_return_address = true;
#else
constexpr bool call_pushes_return_address = false;
#endif
// Arm may sign a return address, in the bits above these.
constexpr std::uint64_t address_bits = (std::uint64_t{1} << 48U) - 1;

// On x86 it is the first word below the caller's stack. Elsewhere the callee saves it somewhere in
// its frame, where earlier calls may have left copies. Which is the live one cannot be told, so all
// are kept: one that is overwritten later only costs another unwinding. False if there is none.
[[gnu::no_sanitize_address]] bool add_places_of_return_address(const unwound_frame& caller,
                                                               const void* callees_end,
                                                               std::vector<return_slot>& slots) {
  if (caller.was_interrupted) return false;
  const std::size_t before = slots.size();
  for (const std::uint64_t* word = caller.stack_pointer - 1; word >= callees_end; --word) {
    if (((*word ^ caller.return_address) & address_bits) != 0) continue;
    slots.push_back({word, *word});
    if (call_pushes_return_address) break;
  }
  return slots.size() > before;
}

}  // namespace

unwound_stack unwind_from(const void* frame) {
  std::vector<unwound_frame> frames;
  frames.reserve(most_unwound);
  _Unwind_Backtrace(add_frame, &frames);

  unwound_stack found{.slots = std::vector<return_slot>()};
  const void* callees_end = frame;
  for (const unwound_frame& each : frames) {
    if (found.addresses.empty() && each.stack_pointer <= frame) continue;
    found.addresses.push_back(each.return_address - 1);
    if (found.slots && !add_places_of_return_address(each, callees_end, *found.slots))
      found.slots.reset();
    callees_end = each.stack_pointer;
  }
  return found;
}

}  // namespace vramledger
