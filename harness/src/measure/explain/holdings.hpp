#pragma once

#include "measure/explain/run_sites.hpp"

namespace vramledger {

// What one site holds in one role.
struct holding {
  const run_site* site = nullptr;
  tensor_role role = tensor_role::none;
  double bytes = 0;  // at the peak
  double share = 1;  // of the site's bytes, at the peak or else at any time
};

// Splits the sites by role, and adds the totals of roles and modules to `result`. A program with no
// PyTorch model has no roles, and one holding for each site.
std::vector<holding> split_by_role(const explained_ledger& source, const run_sites& sites,
                                   explanation& result);

// The part of a site's bytes that a library has taken for itself while it made the site's tensors.
double scratch_at_peak(const explained_ledger& source, account_id site);

}  // namespace vramledger
