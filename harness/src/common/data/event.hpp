#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "common/base/hash.hpp"
#include "common/data/gauge.hpp"

// The one thing that passes from sources to sinks. It names no vendor and no framework.
// The texts and frames that an event points to are valid only until the sink returns.

namespace vramledger {

using device_id = std::uint8_t;  // in the order of first use
using range_id = std::uint32_t;  // a row of the range table
using stack_id = std::uint32_t;  // a row of the stack table
using pool_id = std::uint32_t;   // from `intake::pool_named`, or 0 for the one with no name

// Counts a process's calls in the order in which we hear of them.
using call_time = std::uint64_t;

inline constexpr range_id root_range = 0;
inline constexpr stack_id no_stack = 0;
inline constexpr call_time end_of_time = UINT64_MAX;

// Addresses and handles are unique only within one of these.
enum class id_space : std::uint8_t {
  memory,
  registered,
  pooled,
  physical,  // memory that has no address until it is mapped
  array,
  stream,
  event,
  graph,
  module,
  context,
  texture,
  surface,
  plain_graph,
  memory_pool,
  external
};

struct block_key {
  std::uint64_t address = 0;  // or a handle
  id_space space = id_space::memory;
  pool_id pool = 0;  // a pool inside another hands out the same addresses
  bool operator==(const block_key&) const = default;
};

// How a block's bytes turn into memory that the driver holds.
enum class backing : std::uint8_t {
  none,      // not device memory, or not memory at all
  packed,    // small blocks share granules
  granules,  // whole granules, whatever the size
  pool,      // pages that the driver's pool may keep
  imported,  // another process's memory, whose size a `mapping` tells
};

// A frame that a source can name itself, as an interpreter can.
struct named_frame {
  std::string_view function;
  std::string_view file;
  int line = 0;
};

// A frame of this name, with no file, says that the frames inside it ran in a backward pass.
inline constexpr std::string_view backward_pass_frame = "(backward pass)";

// Where a thread is among its ranges.
struct range_position {
  range_id range = root_range;
  bool suppressed = false;
  bool lacks_room = false;  // the range table is full, so `range` is an ancestor of the true one
  // The thread has no range of its own, and this is wherever another happened to be.
  bool is_borrowed = false;
};

// Where a block comes from. A source gives what it knows, and in a watched program the watcher
// fills in `position` and `stack`.
struct block_origin {
  std::string_view name;                // of the array
  std::string_view place;               // in a case file
  std::span<const named_frame> frames;  // innermost first; with none, the thread is unwound
  range_position position;
  stack_id stack = no_stack;
  bool is_first_use = false;  // a library takes it once, for whichever caller comes first
};

// How a pool's blocks are matched with the memory that it took for them.
enum class pool_memory : std::uint8_t {
  by_address,       // whatever holds one of its blocks is the pool's
  only_by_address,  // the same, and a block that lies in nothing known is not the GPU's
  announced,        // that memory comes with `block_role::pool`
};

namespace events {

struct pool_named {
  pool_id pool = 0;
  std::string_view name;
  pool_memory found = pool_memory::by_address;
};

// We can no longer follow its blocks.
struct pool_lost {
  pool_id pool = 0;
};

// The program is done with a block, and a pool will free it later.
struct retire {
  block_key key;
  pool_id pool = 0;
};

// A request ran out of memory.
struct refusal {
  std::int64_t bytes = 0;  // 0 if not known
  std::optional<device_id> device;
  block_origin origin;
};

// A block of bytes, or one object. It replaces a live one of the same key, whose release has not
// been heard of yet.
struct acquire {
  block_key key;
  std::int64_t bytes = 1;
  gauge measure = gauge::allocated;
  backing backed = backing::none;
  block_role role = block_role::array;
  std::optional<device_id> device;  // that of the calling thread if not given
  // With `block_role::pool`, whose memory it is. Otherwise the framework that has the driver's own
  // pool hand out its tensors, of which this is one.
  std::uint16_t taken_by = 0;
  std::uint64_t context = 0;  // whose end takes it back; 0 for none
  block_origin origin;
  call_time at = 0;
};

// An unknown block changes nothing. Nor does one that was acquired after the releasing call
// `began`: another thread can be given the address before we hear that the call returned.
struct release {
  block_key key;
  call_time began = end_of_time;
};

// Takes back the context's blocks, which still count as left.
struct context_end {
  std::uint64_t context = 0;
};

// These addresses now show a block, or with none no longer do.
struct mapping {
  std::uint64_t address = 0;
  std::int64_t bytes = 0;
  std::optional<block_key> shown;
};

// Names the block that holds an address.
struct label {
  std::uint64_t address = 0;
  std::string_view name;
  pool_id pool = 0;
};

// Two live blocks of one size change owners.
struct trade {
  block_key first;
  block_key second;
};

// One term of the program's own estimate. It replaces an earlier one of that name.
struct count {
  std::string_view term;
  std::int64_t bytes = 0;
  std::optional<device_id> device;
};

// A pushed range has no id, and ends on its own thread. A started one ends on any, by its id.
struct range_begin {
  std::string_view name;
  std::uint64_t domain = 0;
  std::uint64_t id = 0;
  bool is_of_a_library = false;
  range_id range = root_range;  // filled in by the watcher
};

struct range_end {
  std::uint64_t domain = 0;
  std::uint64_t id = 0;
  range_id range = root_range;  // filled in by the watcher
};

// A kernel runs, by itself or as part of a graph.
struct launch {
  std::string_view kernel;  // its symbol
  // The same for all launches of a kernel. A source that launches often keeps it beside the name.
  std::uint64_t identity = stable_hash(kernel);
  // Tells apart kernels of one symbol, such as the candidates that a compiler's tuning tries.
  std::uint64_t variant = 0;
  bool is_step_kernel = false;  // filled in by the watcher
  // No kernel, but a framework's own step. If it comes often enough, no loop is sought.
  bool is_frameworks_step = false;
  bool is_replayed = false;  // by a graph that captured that step
  std::optional<device_id> device;
};

// The first step's beginning also ends the setup.
enum class step : std::uint8_t { setup_ends, begins, ends };

// What the driver holds for the process when it has a context and nothing else.
struct bare_context {
  device_id device = 0;
  std::int64_t bytes = 0;
};

// What it holds above that. One reading with no figure leaves `measured` unknown.
struct reading {
  device_id device = 0;
  range_id range = root_range;
  std::optional<std::int64_t> bytes;
};

}  // namespace events

using event = std::variant<events::acquire, events::release, events::context_end, events::mapping,
                           events::label, events::trade, events::count, events::range_begin,
                           events::range_end, events::launch, events::step, events::bare_context,
                           events::reading, events::pool_named, events::pool_lost, events::retire,
                           events::refusal>;

class event_sink {
 public:
  event_sink() = default;
  event_sink(const event_sink&) = delete;
  event_sink& operator=(const event_sink&) = delete;
  virtual ~event_sink() = default;

  virtual void take(const event& what) = 0;
};

}  // namespace vramledger
