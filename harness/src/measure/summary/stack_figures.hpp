#pragma once

#include "measure/summary/site_figures.hpp"

namespace vramledger {

// Computes the `stack_figures` of a site, which must be named but not yet joined with the other
// stacks of its line. The line's allowances are sized from them.
void add_stack_figures(site_figures& site, const account_reader& reader);

}  // namespace vramledger
