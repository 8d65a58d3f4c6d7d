#include "watcher/exit_status.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "base/posix.hpp"
#include "watcher/dynamic_section.hpp"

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

[[noreturn]] void note_status_and_exit(int status) {
  note_status(status, nullptr);
  _exit(status);
}

bool hook_into_exits() {
  bool hears_all = on_exit(note_status, nullptr) == 0;
  // The program itself has no name among the modules.
  for (const char* caller : {"", "*/libpython*"}) {
    const auto module = dynamic_section::of_library(caller);
    if (void** slot = module ? module->slot_of("_exit") : nullptr)
      hears_all &= module->redirect(slot, reinterpret_cast<void*>(note_status_and_exit));
  }
  return hears_all;
}

}  // namespace

void note_exit_status_in(process_facts& facts) noexcept {
  static const bool is_hooked = hook_into_exits();
  facts.hears_exit = is_hooked ? 1 : 0;
  facts_to_end = &facts;
}

}  // namespace vramledger
