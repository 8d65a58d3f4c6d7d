// libvramledger_names.so. It brings libdw into a watched program, so the watcher loads it only for
// suppressions that may name a function or a line.

#include "common/contract/names_api.hpp"
#include "ledger/frames/large_stack.hpp"
#include "ledger/frames/tail_calls.hpp"

namespace vramledger {
namespace {

// Only the watcher calls this, under its lock.
bool list_functions(const stack_table& stacks, std::span<const stack_frame> frames,
                    names_api::visitor visit, void* user) noexcept {
  try {
    static frame_reader& reader = *new frame_reader;  // blocks come until the process ends
    with_large_stack([&] {
      for (const stack_frame& frame : tail_call_finder(reader, stacks).with_tail_calls(frames)) {
        for (const source_frame& each : reader.functions_at(stacks, frame))
          visit(each.function.c_str(), each.file.c_str(), each.line, user);
      }
    });
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace
}  // namespace vramledger

extern "C" [[gnu::visibility("default")]] const vramledger::names_api* vramledger_names_api() {
  static constexpr vramledger::names_api api{.list_functions = vramledger::list_functions};
  return &api;
}
