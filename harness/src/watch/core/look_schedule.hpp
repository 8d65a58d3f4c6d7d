#pragma once

#include <cstdint>
#include <utility>

#include "ledger/ledger.hpp"

namespace vramledger {

// Says when a source should look at the program's own objects, for roles and for keepers. A look
// stops the program, so a loop whose peak and lasting blocks stay the same gets none.
class look_schedule {
 public:
  // After an allocation.
  bool is_due(ledger& whole, bool is_in_backward_pass) {
    // A model has run that was not known. Some programs make a module anew in every step.
    const std::int64_t now = whole.state().clock.calls();
    if (now >= next_search_ && whole.slices().take_unnamed_module()) {
      next_search_ = 2 * now;
      wants_new_models_ = true;
    }
    // The look comes when the pass has ended, and finds the gradients that were part of the peak.
    const bool has_new_gradients = is_in_backward_pass && climbs_ != whole.slices().climbs();
    if (has_new_gradients) climbs_ = whole.slices().climbs();
    return wants_new_models_ || has_new_gradients || whole.rising().has_new_pile();
  }

  void note_refusal() { wants_new_models_ = true; }
  bool take_wish_for_new_models() { return std::exchange(wants_new_models_, false); }

 private:
  std::uint64_t climbs_ = 0;
  std::int64_t next_search_ = 0;
  bool wants_new_models_ = false;
};

}  // namespace vramledger
