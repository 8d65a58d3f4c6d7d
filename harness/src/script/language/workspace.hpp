#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/data/event.hpp"
#include "script/devices/device.hpp"
#include "script/language/script_pool.hpp"

namespace vramledger {

// Where a script is when it makes something.
struct origin {
  range_id range = root_range;
  std::string label;
  std::string_view place;
};

struct array_layout {
  std::int64_t field_bytes = 0;
  std::optional<std::int64_t>
      fields;  // set for an array of fields, which also has a table of pointers
  bool operator==(const array_layout&) const = default;
};

// Which blocks to free, of a name that has several.
enum class which_blocks : std::uint8_t { newest, oldest, all };
constexpr auto names_of(which_blocks) {
  return spellings("newest", "oldest", "all");
}

// Throws value_error.
[[noreturn]] void refuse_more_live_blocks();

// A script's named arrays and objects: makes them on the device and emits their events.
// Misuse throws value_error.
class workspace {
 public:
  workspace(device& gpu, event_sink& sink, double pool_allowance)
      : gpu_(gpu), sink_(sink), pool_(gpu, sink, pool_allowance) {}

  void allocate(const std::string& name, const origin& from, array_layout layout, memory_kind kind,
                bool counted);
  // Sets the name's block aside, if it has one, so that the next allocation under that name does
  // not leak it.
  void stack_current_block(const std::string& name);
  void free(const std::string& name, std::optional<memory_kind> kind, which_blocks which,
            range_id range);
  // Takes memory that shows only in `measured`, and is never freed.
  void add_overhead(std::int64_t bytes, range_id range);
  void map(const std::string& name, const origin& from, std::optional<array_layout> layout,
           bool copy_in, bool counted);
  void unmap(const std::string& name, bool copy_out, range_id range);
  void swap_storage(const std::string& first, const std::string& second);
  void prefetch(const std::string& name, side to);
  void advise(const std::string& name, advice_kind advice, side location);
  // Runs the kernel once for each field of the widest array. Returns whether every result was
  // right.
  bool compute(kernel_kind kernel, const std::vector<std::string>& names);

  void create(const std::string& name, const origin& from, object_kind kind);
  void destroy(const std::string& name, std::optional<object_kind> kind);

  void read_driver(range_id range) {
    sink_.take(events::reading{0, range, gpu_.bytes_above_context()});
  }
  // The live device and managed arrays that are not marked as uncounted, by label.
  [[nodiscard]] std::map<std::string, double> counted_terms() const;
  [[nodiscard]] bool used_managed() const { return used_managed_; }
  [[nodiscard]] std::int64_t blocks_touched() const { return blocks_touched_; }

 private:
  struct storage {
    memory_kind kind = memory_kind::device;
    std::vector<buffer> fields;  // empty if their size is 0
    std::optional<buffer> table;
  };
  struct array {
    array_layout layout;
    storage memory;
    std::int64_t map_count = 0;  // 0 for an allocation
    bool counted = true;
    std::string label;
  };
  struct object {
    object_kind kind;
    std::uint64_t handle;
  };

  array& live(const std::string& name);
  buffer allocate_block(memory_kind kind, std::int64_t bytes, const origin& from, block_role role);
  void release_newest(const std::string& name, range_id range);
  void release(const storage& memory);

  device& gpu_;
  event_sink& sink_;
  script_pool pool_;
  std::unordered_map<std::string, array> arrays_;             // each name's newest
  std::unordered_map<std::string, std::deque<array>> older_;  // the oldest first
  std::unordered_map<std::string, object> objects_;
  std::int64_t live_bytes_ = 0;
  std::int64_t blocks_touched_ = 0;
  bool used_managed_ = false;
};

}  // namespace vramledger
