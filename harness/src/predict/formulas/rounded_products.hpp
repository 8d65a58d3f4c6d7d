#pragma once

#include "predict/formulas/series.hpp"

namespace vramledger {

// Each formula that gives the samples by rounding a product of the variables, with or without a
// halo: "round_up(8 * (n + 2) * m, 256)" or "4 * ((n * n + 127) / 128)".
std::vector<std::string> rounded_products_for(const series& seen);

}  // namespace vramledger
