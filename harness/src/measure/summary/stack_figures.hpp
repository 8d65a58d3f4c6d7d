#pragma once

#include "measure/summary/site_figures.hpp"

namespace vramledger {

// Gives a named site, which is still one call stack, its figures as that stack. They are the
// evidence for its line's allowances.
void add_stack_figures(site_figures& site, const account_reader& reader);

}  // namespace vramledger
