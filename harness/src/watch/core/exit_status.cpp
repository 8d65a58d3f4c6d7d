#include "watch/core/exit_status.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "common/base/posix.hpp"
#include "watch/stacks/dynamic_section.hpp"

namespace vramledger {
namespace {

std::atomic<process_facts*> facts_to_end{nullptr};

// It takes no lock, since a signal handler may call _exit. A forked child has its parent's facts.
void note_status(int status, void* /*unused*/) {
  process_facts* facts = facts_to_end;
  if (facts == nullptr || facts->pid != getpid()) return;
  facts->exit_status = status & 0xff;
  facts->end_time = nanoseconds_since_boot();
}

// Each caller has a function of its own that goes on to where its slot led. Our own slot, or
// another's, may lead back to the program's, if that takes the address of _exit.
template <int Caller>
bool hook_into_exit_of(const char* library) {
  static void (*next)(int) = nullptr;
  const auto note_status_and_exit = +[](int status) {
    note_status(status, nullptr);
    next(status);
  };
  const auto module = dynamic_section::of_library(library);
  return !module || !module->imports("_exit") ||
         module->redirect("_exit", note_status_and_exit, next);
}

// The program itself has no name among the modules.
bool hook_into_exits() {
  return on_exit(note_status, nullptr) == 0 && hook_into_exit_of<0>("") &&
         hook_into_exit_of<1>("*/libpython*");
}

}  // namespace

void note_exit_status_in(process_facts& facts) noexcept {
  static const bool is_hooked = hook_into_exits();
  facts.has_exit_hook = is_hooked ? 1 : 0;
  facts_to_end = &facts;
}

}  // namespace vramledger
