#pragma once

#include "predict/formulas/series.hpp"

// Formulas for sizes that are padded, tiled or capped.

namespace vramledger {

// Each formula that gives the samples as a polynomial in something that programs derive from a
// param: a padded row "round_up(n + 2, 64)" or "round_up_pow2(n)", a half "n / 2", a chunk "min(n,
// 256)" or a rank's part "n / ranks".
std::vector<std::string> polynomials_in_derived_variables(const series& seen);

// The same for a count of tiles of any size, "(m + 299) / 300". The samples give only bounds on the
// tile's size.
std::vector<std::string> polynomials_in_any_tiles(const series& seen);

}  // namespace vramledger
