#pragma once

#include <unordered_map>
#include <vector>

#include "base/posix.hpp"
#include "ledger/ledger.hpp"
#include "watch/watch_api.hpp"

namespace vramledger {

// A second ledger, of what the process allocates from now on. For tests and benchmarks.
struct watch_scope {
  watch_scope(const process_record& record, bool wants_exact_sites)
      : process(record), exact_sites(wants_exact_sites) {}

  [[gnu::noinline]] void acquire(id_space space, block taken) {
    const account& site = process.ledger.accounts[taken.site];
    // The first CUDA call of any kind may make these, and they stay.
    if (site.measure == gauge::modules || site.measure == gauge::contexts) return;
    if (counts_bytes(site.measure)) ++allocations;
    taken.site = own_site(taken.site);
    taken.backed = backing::none;
    books.acquire(space, taken);
  }

  void relabel(block_key key, account_id process_site) {
    if (books.find(key) != nullptr) books.move_to_site(key, own_site(process_site));
  }

  // All cards count together.
  account_id own_site(account_id process_site) {
    account_id& site = own_sites[process_site];
    if (site != no_account) return site;
    const account& source = process.ledger.accounts[process_site];
    const std::string path = path_of(process.ledger, source.range);
    site = books.site({.range = path.empty() ? root_range : books.ranges().enter(root_range, path),
                       .measure = source.measure,
                       .name = process.ledger.texts[source.name],
                       .call_stack = process_site,
                       .suppressed = source.suppressed != 0});
    process_sites.resize(state->account_count);
    process_sites[site] = process_site;
    return site;
  }

  const process_record& process;
  bool exact_sites;
  mapped<ledger_state> state = map_object<ledger_state>();
  ledger books{*state, {}, between_readings::hold};
  device_id device = books.add_device();
  std::unordered_map<account_id, account_id> own_sites;
  std::vector<account_id> process_sites;
  std::int64_t allocations = 0;
};

}  // namespace vramledger
