#pragma once

#include "common/base/posix.hpp"
#include "ledger/catalog/range_tree.hpp"
#include "ledger/ledger.hpp"

namespace vramledger {

// A ledger of one device with its own ranges, in ordinary memory, for a script or a scope.
struct private_ledger {
  explicit private_ledger(const ledger_settings& settings = {})
      : sink(*state, *range_rows, storage, settings) {
    sink.ensure_device(0);
  }

  table_storage storage;
  mapped<range_table> range_rows = map_object<range_table>();
  mapped<ledger_state> state = map_object<ledger_state>();
  range_tree ranges{*range_rows, storage};
  ledger sink;
};

}  // namespace vramledger
