#pragma once

#include <unordered_map>
#include <utility>

#include "ledger/block_table.hpp"

namespace vramledger {

// Splits the sites of a PyTorch program by role and by module. Gradients come from the same call
// stack as the backward pass's temporaries, so a block may learn its role only after the peak. It
// then takes its share of that peak along.
class tensor_groups {
 public:
  tensor_groups(slice_state& state, table_storage& storage);

  // If the table is full, the block joins none.
  void join(block& live, device_id device, tensor_role role, std::uint64_t module);
  void leave(const block& gone);
  // As if the block had never been in its group.
  void forget(block& live);

  void name(const events::module_name& named);
  bool take_unnamed_module() { return std::exchange(has_unnamed_module_, false); }

 private:
  struct key {
    account_id site = no_account;
    tensor_role role = tensor_role::none;
    std::uint64_t module = 0;
    bool operator==(const key&) const = default;
  };
  struct key_hash {
    std::size_t operator()(const key& each) const noexcept {
      return hash_of_parts(each.site, each.role, each.module);
    }
  };

  std::uint32_t find_or_open(key wanted, device_id device);
  void change(tensor_group& group, std::int64_t bytes, std::int64_t born);

  slice_state& state_;
  table_storage& storage_;
  std::unordered_map<key, std::uint32_t, key_hash> by_key_;
  // A step joins the same groups in the same order as the last one, which saves the search.
  std::vector<std::uint32_t> followers_{0};  // by group: the one that was joined after it
  std::uint32_t latest_ = 0;
  std::unordered_map<std::uint64_t, std::string_view> names_;  // by module
  bool has_unnamed_module_ = false;
};

}  // namespace vramledger
