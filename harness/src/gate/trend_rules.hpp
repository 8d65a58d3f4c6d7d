#pragma once

#include <span>

#include "gate/owners.hpp"

// The growth rule of a program, for each owner by itself.

namespace vramledger {

struct trend_ruling {
  enum class kind : std::uint8_t {
    leaks,           // anew, or faster than its debt
    resizes_faster,  // than in the baseline
    holds_more,      // several blocks more than in the baseline
    lags,            // the same, but by no more than frees that lag can explain
  };

  kind what = kind::leaks;
  const owner* at = nullptr;
  double allowed_blocks = 0;  // if it lags
};

// For the owners of one gauge. With no reference, only leaks are found.
std::vector<trend_ruling> rule_on_trends(const measured_run& run, const reference* against,
                                         std::span<const owner> owners, gauge measure);

// A pile may look like a set-up's in one run, and yet the baseline shows that it is a leak: it is
// debt there, or its line freed each block there.
measured_run with_leaks_known_from(const baseline& stored, measured_run run);

}  // namespace vramledger
