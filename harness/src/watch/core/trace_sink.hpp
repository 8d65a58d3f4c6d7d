#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "ledger/file/trace_table.hpp"
#include "ledger/ledger.hpp"

namespace vramledger {

// Writes each block of bytes into a trace, with enough of the launches to tell the steps
// afterwards. When the trace is full it marks that, and stops.
class trace_sink final : public event_sink {
 public:
  // `whole_ledger` gets each event before this does.
  trace_sink(trace_table& trace, table_storage& storage, ledger& whole_ledger)
      : trace_(trace), storage_(storage), ledger_(whole_ledger) {}

  void take(const event& what) override;

 private:
  struct live_block {
    std::uint32_t row = 0;
    call_time acquired_at = 0;
    std::uint64_t context = 0;
  };
  // By address first, which is all that the ledger's blocks tell of their keys.
  using live_map = std::map<std::tuple<std::uint64_t, id_space, pool_id>, live_block>;

  void note(const events::acquire& taken);
  void note(const events::release& released);
  void note(const events::retire& retired) { note(events::release{retired.key}); }
  void note(const events::context_end& ended);
  void note(const events::label& labelled);
  void note(const events::launch&) { has_new_launches_ = true; }
  void note(events::step edge);
  template <class Event>
  void note(const Event&) {}

  void release(live_map::iterator gone);
  trace_row* row_of(const block* known);
  text_id keep_label(std::string_view label);
  void count_launches();
  void add(const trace_row& row);

  trace_table& trace_;
  table_storage& storage_;
  ledger& ledger_;
  live_map live_;
  std::map<std::string, text_id, std::less<>> labels_;
  std::vector<std::int64_t> launches_noted_;  // by kernel
  bool has_new_launches_ = false;
};

}  // namespace vramledger
