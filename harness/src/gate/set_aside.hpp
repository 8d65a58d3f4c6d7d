#pragma once

#include <optional>

#include "gate/baseline.hpp"

namespace vramledger {

// A run and its reference as the checks see them: without the memory of pools that we see into,
// whose live blocks are gated in its place, and without caches, which are gated on growth alone.
// A program is seen by its baseline's step, and the baseline at the program's length.
class gated_figures {
 public:
  // It points into both where there is nothing to set aside.
  gated_figures(const measured_run& run, const reference* against);
  gated_figures(const gated_figures&) = delete;
  gated_figures& operator=(const gated_figures&) = delete;

  [[nodiscard]] const measured_run& run() const { return own_run_ ? *own_run_ : run_; }
  [[nodiscard]] const reference* against() const {
    return own_reference_ ? &*own_reference_ : against_;
  }

 private:
  void set_pools_aside();
  void match_steps(bool has_other_step);

  const measured_run& run_;
  const reference* against_;
  std::optional<measured_run> own_run_;
  std::optional<reference> own_reference_;
};

// The run sees into a framework's pool, and the baseline did not. Its
// `pooled`, if it has that, is what the program reported by itself.
bool predates_pools(const baseline& stored, const measurement& now);

}  // namespace vramledger
