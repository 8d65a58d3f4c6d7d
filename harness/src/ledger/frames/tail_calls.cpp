#include "ledger/frames/tail_calls.hpp"

#include <algorithm>

#include "common/base/posix.hpp"
#include "common/known/libraries.hpp"

namespace vramledger {
namespace {

constexpr int most_hops = 4;

// Whether a call leads to the next inner frame of the stack. Later values take priority.
enum class reach : std::uint8_t {
  none,
  its_library,  // it leads into that frame's library, whose tail calls are not described
  certain,
  unknown,  // it might, as a call through a pointer does, so no other call is certain
};

struct call_path {
  reach end = reach::none;
  std::vector<stack_frame> jumps;  // innermost first; only those that are unambiguous
};

std::string_view file_name_of(const stack_table& stacks, std::uint32_t module) {
  return base_name(stacks.texts[stacks.modules[module].path]);
}

bool is_watched_call(std::string_view function) {
  return is_cuda_call(function) || function.starts_with("vramledger_");
}

// Looks for the tail calls that led to the frame `inner`.
class jump_search {
 public:
  // A null `inner` stands for the driver or the watcher, whose frames are not stored.
  jump_search(frame_reader& reader, const stack_table& stacks, const stack_frame* inner)
      : reader_(reader), stacks_(stacks), inner_(inner) {}

  std::vector<stack_frame> jumps_after(const stack_frame& caller) {
    const auto calls = calls_in_function_at(caller);
    if (!calls) return {};
    const auto made = std::ranges::find(*calls, offset_of(caller), &described_call::address);
    if (made == calls->end()) return {};
    return follow(*made, caller.module, most_hops).jumps;
  }

 private:
  [[nodiscard]] std::uint64_t offset_of(const stack_frame& frame) const {
    return frame.address - stacks_.modules[frame.module].base;
  }

  [[nodiscard]] stack_frame frame_at(std::uint32_t module, std::uint64_t offset) const {
    return {.address = stacks_.modules[module].base + offset, .module = module};
  }

  [[nodiscard]] known_library library_of(std::uint32_t module) const {
    return look_up_library(file_name_of(stacks_, module));
  }

  std::optional<std::span<const described_call>> calls_in_function_at(const stack_frame& frame) {
    return reader_.symbols_of(stacks_, frame.module).calls_in_function_at(offset_of(frame));
  }

  // There are several if overloads or copies share the name.
  std::vector<stack_frame> callees_of(const described_call& call, std::uint32_t caller) {
    std::vector<stack_frame> found;
    const auto look_in = [&](std::uint32_t module) {
      if (!found.empty()) return;
      const std::uint64_t from = module == caller ? call.address : 0;
      for (const std::uint64_t start :
           reader_.symbols_of(stacks_, module).functions_named(call.callee, from))
        found.push_back(frame_at(module, start));
    };
    look_in(caller);
    if (inner_ != nullptr) look_in(inner_->module);
    for (std::uint32_t module = 1; !is_watched_call(call.callee) && module < stacks_.modules.size();
         ++module) {
      if (has_lines_worth_reading(library_of(module).kind)) look_in(module);
    }
    return found;
  }

  // A function may have several names, where a linker has folded equal ones.
  bool holds_inner(const stack_frame& function) {
    if (inner_ == nullptr || function.module != inner_->module) return false;
    const symbolizer& symbols = reader_.symbols_of(stacks_, function.module);
    return symbols.symbol_at(offset_of(function)) == symbols.symbol_at(offset_of(*inner_));
  }

  // For a function whose calls the DWARF does not describe.
  [[nodiscard]] reach reach_of(const std::string& callee, std::uint32_t module,
                               std::uint32_t caller) const {
    if (inner_ != nullptr && module != caller &&
        (module == inner_->module ||
         is_named(file_name_of(stacks_, module), library_of(inner_->module).plugin_of)))
      return reach::its_library;
    const bool is_users =
        library_of(module).kind == library_kind::unknown && !is_watched_call(callee);
    return is_users ? reach::unknown : reach::none;
  }

  call_path follow(const described_call& call, std::uint32_t caller, int hops) {
    if (call.callee.empty()) return {reach::unknown};
    if (inner_ != nullptr && reader_.functions_at(stacks_, *inner_).back().symbol == call.callee)
      return {reach::certain};
    const std::vector<stack_frame> callees = callees_of(call, caller);
    if (callees.empty())
      return {inner_ == nullptr && is_watched_call(call.callee) ? reach::its_library : reach::none};
    if (callees.size() > 1 || hops == 0) return {reach::unknown};
    const stack_frame& callee = callees.front();
    if (holds_inner(callee)) return {reach::certain};
    const auto calls = calls_in_function_at(callee);
    if (!calls) return {reach_of(call.callee, callee.module, caller)};

    call_path best;
    for (const described_call& next : *calls) {
      if (!next.is_tail_call) continue;
      call_path other = follow(next, callee.module, hops - 1);
      other.jumps.push_back(frame_at(callee.module, next.address));
      if (other.end == best.end) best.jumps.clear();
      if (other.end > best.end) best = std::move(other);
    }
    if (best.end == reach::unknown) best.jumps.clear();
    return best;
  }

  frame_reader& reader_;
  const stack_table& stacks_;
  const stack_frame* inner_;
};

}  // namespace

std::vector<stack_frame> tail_call_finder::with_tail_calls(std::span<const stack_frame> frames) {
  std::vector<stack_frame> whole;
  const stack_frame* inner = nullptr;
  for (const stack_frame& frame : frames) {
    const bool follows_machine_code = inner == nullptr || inner->module != no_module;
    if (frame.module != no_module && follows_machine_code &&
        has_lines_worth_reading(look_up_library(file_name_of(stacks_, frame.module)).kind)) {
      const auto [known, is_new] =
          jumps_between_.try_emplace({frame.address, inner != nullptr ? inner->address : 0});
      if (is_new) known->second = jump_search(reader_, stacks_, inner).jumps_after(frame);
      whole.insert(whole.end(), known->second.begin(), known->second.end());
    }
    whole.push_back(frame);
    inner = &frame;
  }
  return whole;
}

}  // namespace vramledger
