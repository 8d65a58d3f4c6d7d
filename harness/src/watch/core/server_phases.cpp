// The part of `watcher` that divides a server's run into its start-up and its load.

#include "watch/core/watcher.hpp"

namespace vramledger {

[[gnu::noinline]] void watcher::follow_load_of_server(watched_thread& thread) {
  clock_state& clock = tables_.ledger.clock;
  if (clock.load_began == 0 && load_->is_raised()) {
    intake in(*this, thread);
    read_in(in, ranges_.phase());
    clock.load_began = clock.calls() + 1;
    ranges_.begin_phase(load_range);
  }
  ranges_.follow_phase(thread);
}

}  // namespace vramledger
