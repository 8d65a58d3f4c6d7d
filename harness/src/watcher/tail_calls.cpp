#include "watcher/tail_calls.hpp"

#include <unwind.h>

#include <optional>
#include <string_view>

#include "base/limits.hpp"
#include "base/posix.hpp"
#include "data/known_libraries.hpp"
#include "watcher/loaded_segment.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): stacks hold addresses of code as numbers.

namespace vramledger {
namespace {

#ifdef __x86_64__
constexpr bool knows_this_processor = true;
#else
constexpr bool knows_this_processor = false;
#endif

// Each is followed by four bytes: how far its target lies from its end.
constexpr std::uint8_t call_opcode = 0xe8;
constexpr std::uint8_t jump_opcode = 0xe9;
constexpr std::uint64_t instruction_bytes = 5;
constexpr std::uint64_t longest_function = 32 * kib;
constexpr int most_hops = 2;

// 0 for an address in no known function, which must not be read.
std::uint64_t start_of_function_at(std::uint64_t address) {
  // It expects a return address, which is one past its instruction.
  return reinterpret_cast<std::uint64_t>(
      _Unwind_FindEnclosingFunction(reinterpret_cast<void*>(address + 1)));
}

bool is_start_of_function(std::uint64_t address) {
  return address != 0 && start_of_function_at(address) == address;
}

template <class T>
[[gnu::no_sanitize_address]] T read_at(std::uint64_t address) {
  struct [[gnu::packed, gnu::may_alias]] unaligned {
    T value;
  };
  return reinterpret_cast<const unaligned*>(address)->value;
}

// `distance` is where the four bytes lie that end an instruction.
std::uint64_t address_given_by(std::uint64_t distance) {
  return distance + 4 + static_cast<std::uint64_t>(std::int64_t{read_at<std::int32_t>(distance)});
}

bool can_read(std::uint64_t address, std::uint64_t bytes) {
  const std::optional<loaded_segment> segment = segment_at(address);
  return segment && segment->is_readable && address + bytes <= segment->end;
}

// A call of a shared library's function goes to a stub of the linker's, which jumps to the address
// in a slot. Any other target is given back as it is.
std::uint64_t beyond_stub(std::uint64_t target) {
  constexpr std::uint32_t endbr64 = 0xfa1e0ff3;
  constexpr std::uint8_t bnd_prefix = 0xf2;
  constexpr std::uint16_t jump_through_slot = 0x25ff;
  constexpr std::uint64_t longest_stub = 11;
  if (target % 8 != 0 || !can_read(target, longest_stub)) return target;
  std::uint64_t at = target;
  if (read_at<std::uint32_t>(at) == endbr64) at += sizeof endbr64;
  if (read_at<std::uint8_t>(at) == bnd_prefix) at += sizeof bnd_prefix;
  if (read_at<std::uint16_t>(at) != jump_through_slot) return target;
  const std::uint64_t slot = address_given_by(at + sizeof jump_through_slot);
  return can_read(slot, 8) ? read_at<std::uint64_t>(slot) : target;
}

// 0 if the instruction is another.
std::uint64_t target_of(std::uint8_t opcode, std::uint64_t instruction) {
  if (read_at<std::uint8_t>(instruction) != opcode) return 0;
  return beyond_stub(address_given_by(instruction + 1));
}

std::uint64_t end_of_function(std::uint64_t start) {
  std::uint64_t inside = start;
  for (std::uint64_t leap = longest_function / 2; leap > 0; leap /= 2) {
    if (start_of_function_at(inside + leap) == start) inside += leap;
  }
  return inside + 1;
}

std::string_view file_name_at(std::uint64_t address) {
  const std::optional<loaded_segment> segment = segment_at(address);
  return segment ? base_name(segment->loaded_as) : "";
}

// The function whose frame comes after the missing ones.
class callee_function {
 public:
  explicit callee_function(std::uint64_t start)
      : start_(start), plugin_of_(look_up_library(file_name_at(start)).plugin_of) {}

  // The last jump into a plugin cannot be followed, but every way there leads through its library.
  [[nodiscard]] bool is_reached_at(std::uint64_t target) const {
    return target == start_ || (!plugin_of_.empty() && is_start_of_function(target) &&
                                file_name_at(target).starts_with(plugin_of_));
  }

 private:
  std::uint64_t start_;
  std::string_view plugin_of_;
};

// The jumps out of a function that end in the callee, through at most `hops` other functions.
std::vector<std::uint64_t> jumps_towards(const callee_function& callee, std::uint64_t function,
                                         int hops) {
  std::vector<std::uint64_t> jumps;
  const std::uint64_t end = end_of_function(function);
  for (std::uint64_t at = function; at + instruction_bytes <= end; ++at) {
    const std::uint64_t target = target_of(jump_opcode, at);
    const bool may_lead_on = hops > 0 && target != function && is_start_of_function(target);
    if (callee.is_reached_at(target) ||
        (may_lead_on && !jumps_towards(callee, target, hops - 1).empty()))
      jumps.push_back(at);
  }
  return jumps;
}

// Outermost first, and as far as there is only one way.
std::vector<std::uint64_t> jumps_between(std::uint64_t in_caller, std::uint64_t in_callee) {
  const std::uint64_t call = in_caller + 1 - instruction_bytes;
  const std::uint64_t caller = start_of_function_at(in_caller);
  const std::uint64_t start_of_callee = start_of_function_at(in_callee);
  if (caller == 0 || start_of_callee == 0 || call < caller) return {};
  const callee_function callee(start_of_callee);
  std::vector<std::uint64_t> way;
  std::uint64_t function = target_of(call_opcode, call);
  for (int hops = most_hops;
       hops >= 0 && !callee.is_reached_at(function) && is_start_of_function(function); --hops) {
    const std::vector<std::uint64_t> jumps = jumps_towards(callee, function, hops);
    if (jumps.size() != 1) break;
    way.push_back(jumps.front());
    function = target_of(jump_opcode, jumps.front());
  }
  return way;
}

}  // namespace

std::vector<std::uint64_t> with_tail_calls(std::span<const std::uint64_t> addresses) {
  std::vector<std::uint64_t> whole;
  for (const std::uint64_t address : addresses) {
    if (knows_this_processor && !whole.empty()) {
      const std::vector<std::uint64_t> jumps = jumps_between(address, whole.back());
      whole.insert(whole.end(), jumps.rbegin(), jumps.rend());
    }
    whole.push_back(address);
  }
  return whole;
}

}  // namespace vramledger

// NOLINTEND(performance-no-int-to-ptr)
