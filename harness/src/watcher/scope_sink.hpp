#pragma once

#include <unordered_map>

#include "ledger/private_ledger.hpp"

namespace vramledger {

// A second ledger, of what the process allocates from now on, on all cards together. It has steps
// of its own and no readings. For tests and benchmarks.
class scope_sink final : public event_sink {
 public:
  explicit scope_sink(const range_table& process_ranges) : process_ranges_(process_ranges) {}

  void take(const event& what) override;
  void end_step() { own_.books.book(events::step::ends); }

  [[nodiscard]] const ledger_state& figures() const { return *own_.state; }
  [[nodiscard]] const range_table& ranges() const { return *own_.range_rows; }
  [[nodiscard]] std::int64_t allocations() const { return allocations_; }

 private:
  void take_block(events::acquire taken);
  range_id own_range(range_id of_process);

  const range_table& process_ranges_;
  private_ledger own_;
  std::unordered_map<range_id, range_id> own_ranges_{{root_range, root_range}};
  std::int64_t allocations_ = 0;
};

}  // namespace vramledger
