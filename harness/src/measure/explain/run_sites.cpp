#include "measure/explain/run_sites.hpp"

#include <fmt/core.h>

#include "common/base/posix.hpp"
#include "common/known/python.hpp"
#include "common/support/text.hpp"
#include "measure/blind_spots.hpp"
#include "measure/summary/joined_accounts.hpp"

namespace vramledger {
namespace {

// It is chance under which line a pool takes a chunk, so the pool is the owner.
void name_if_chunk(block_group& names, const std::vector<blind_pool>& blind_pools) {
  const std::string pool = pool_of_chunks(names);
  if (names.measure != gauge::pooled &&
      std::ranges::count(blind_pools, pool, &blind_pool::name) > 0)
    names = {.name = pool + "'s pool", .place = "its blocks are not seen"};
}

void read_pytorch_frames(run_site& site) {
  for (const stack_line& frame : site.names.site.stack) {
    if (frame.function == backward_pass_frame) {
      site.pass = "backward pass";
      if (site.usual_role == tensor_role::none) site.usual_role = tensor_role::activations;
    }
    if (frame.file.find("/torch/") == std::string::npos) continue;
    for (const role_code& known : roles_by_code) {
      if (site.usual_role == tensor_role::none && known.code.matches(frame.file, frame.function))
        site.usual_role = known.role;
    }
    if (!site.pass.empty()) continue;
    if (module_call_code.matches(frame.file, frame.function)) site.pass = "forward pass";
    if (optimizer_code.matches(frame.file, frame.function)) site.pass = "optimizer";
  }
}

}  // namespace

run_sites::run_sites(const explained_ledger& source, const std::vector<blind_pool>& blind_pools)
    : slices_(source.slices()) {
  const ledger_state& state = source.state;
  const joined_ranges ranges = join_ranges(source.ranges);
  for (const site_levels& row : state.sliced.sites.rows()) {
    if (row.site == no_account || row.device != source.device) continue;
    const account& counted = state.accounts[row.site];
    indices_[row.site] = sites_.size();
    run_site& site = sites_.emplace_back(run_site{&counted, &row});
    site.names = {.range = ranges.ranges[ranges.by_row[counted.range]].path,
                  .name = stored_form_of(state.texts[counted.name]),
                  .place = stored_form_of(state.texts[counted.place]),
                  .measure = counted.measure};
    if (source.namer == nullptr) continue;
    source.namer->learn_if_new(counted.stack, counted.measure);
    source.namer->name_group(counted.stack, site.names);
    name_if_chunk(site.names, blind_pools);
    read_pytorch_frames(site);
  }
  for (std::uint32_t index = 0; index <= slices_.current; ++index) {
    if (slice(index).high > slice(peak_slice_).high) peak_slice_ = index;
  }
}

const run_site* run_sites::find(account_id site) const {
  const auto known = indices_.find(site);
  return known != indices_.end() ? &sites_[known->second] : nullptr;
}

bool run_sites::is_at_present(std::uint32_t index) const {
  return index > slices_.current ||
         (index == slices_.current && slices_.level > slices_.slices[index].high);
}

time_slice run_sites::slice(std::uint32_t index) const {
  return is_at_present(index) ? time_slice{slices_.level, slices_.latest} : slices_.slices[index];
}

double run_sites::level_of(const run_site& site, std::uint32_t index) const {
  const open_levels& open = site.counted->sliced;
  if (is_at_present(index)) return static_cast<double>(open.level);
  return static_cast<double>(index == slices_.current ? open.at_high(slices_)
                                                      : site.levels->at_high[index]);
}

std::string short_name_of(const block_group& names) {
  const stack_line& own = names.site.own;
  if (!names.site.has_line()) return names.name;
  const std::string line = fmt::format("{}:{}", base_name(own.file), own.line);
  return names.name == own.function ? line : fmt::format("{} ({})", names.name, line);
}

}  // namespace vramledger
