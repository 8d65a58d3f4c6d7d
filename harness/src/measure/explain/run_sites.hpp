#pragma once

#include <map>
#include <vector>

#include "measure/explain/explain.hpp"

namespace vramledger {

// One site of the ledger, with its names.
struct run_site {
  const account* counted = nullptr;
  const site_levels* levels = nullptr;
  block_group names;  // without figures
  // These two follow from its call stack.
  tensor_role usual_role = tensor_role::none;
  std::string_view pass;  // of training: "forward pass"
};

// Reads the slices of one device. Slice `current + 1` stands for the levels at the run's end.
class run_sites {
 public:
  run_sites(const explained_ledger& source, const std::vector<blind_pool>& blind_pools);

  // In the order of their first use.
  [[nodiscard]] const std::vector<run_site>& all() const { return sites_; }
  // Null if the account has had no block on the device.
  [[nodiscard]] const run_site* find(account_id site) const;

  [[nodiscard]] std::uint32_t last_slice() const { return slices_.current + 1; }
  [[nodiscard]] std::uint32_t peak_slice() const { return peak_slice_; }
  [[nodiscard]] time_slice slice(std::uint32_t index) const;
  [[nodiscard]] double level_of(const run_site& site, std::uint32_t index) const;
  [[nodiscard]] double at_peak(const run_site& site) const { return level_of(site, peak_slice_); }

 private:
  [[nodiscard]] bool is_at_present(std::uint32_t index) const;

  const device_slices& slices_;
  std::vector<run_site> sites_;
  std::map<account_id, std::size_t> indices_;
  std::uint32_t peak_slice_ = 0;
};

// "solver.cu:41", or else the array's name.
std::string short_name_of(const block_group& names);

}  // namespace vramledger
