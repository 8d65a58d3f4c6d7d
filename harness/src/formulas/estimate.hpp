#pragma once

#include "formulas/series.hpp"

namespace vramledger {

// For samples that follow no formula: a simple curve that lies on or above each of them.
std::string estimate_for(const series& seen);

// How far a formula lies above the samples at most, and below them at most, as shares of the
// largest. None if it has no value at one of them.
struct deviation {
  double above = 0;
  double below = 0;
};

std::optional<deviation> deviation_of(const std::string& formula, const series& seen);

}  // namespace vramledger
