#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "common/base/hash.hpp"
#include "common/base/tensor_role.hpp"
#include "common/data/blind_reason.hpp"
#include "common/data/gauge.hpp"

// An event is the only thing that passes from sources to sinks. It names no vendor and no
// framework. The texts and frames that an event points to are valid only until the sink returns.

namespace vramledger {

using device_id = std::uint8_t;  // a process's GPUs are numbered in the order of their first use
using range_id = std::uint32_t;  // a row of the range table
using stack_id = std::uint32_t;  // a row of the stack table
using pool_id = std::uint32_t;   // from `intake::pool_named`; 0 is the unnamed pool

// A counter that orders a process's calls as they reach the watcher.
using call_time = std::uint64_t;

inline constexpr range_id root_range = 0;
inline constexpr stack_id no_stack = 0;
inline constexpr call_time end_of_time = UINT64_MAX;

// The kinds of address and handle. A value is unique only within its kind.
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
  mem_pool,
  external
};

// Identifies a live block or object.
struct block_key {
  std::uint64_t address = 0;  // or a handle
  id_space space = id_space::memory;
  pool_id pool = 0;  // part of the key, since nested pools hand out the same addresses
  bool operator==(const block_key&) const = default;
};

// How a block's bytes turn into memory that the driver holds.
enum class backing : std::uint8_t {
  none,      // not device memory, or not memory at all
  packed,    // small blocks share granules
  granules,  // whole granules, whatever the size
  mem_pool,  // pages of the stream-ordered pool, which may keep them after the free
  imported,  // another process's memory, whose size comes with a `mapping` event
};

// A stack frame that needs no symbolizer, such as a Python frame.
struct named_frame {
  std::string_view function;
  std::string_view file;
  int line = 0;
};

// A frame with this name and no file marks the frames inside it as part of a backward pass.
inline constexpr std::string_view backward_pass_frame = "(backward pass)";

// The range in which a thread is running.
struct range_position {
  range_id range = root_range;
  bool suppressed = false;  // a suppression matches, so its blocks are not gated
  bool lacks_room = false;  // the range table is full, so `range` is an ancestor of the true one
  // The thread has opened no range, so `range` is the one that another thread was in.
  bool is_borrowed = false;
};

// Where a block comes from. A source fills in what it knows. In a watched program the watcher adds
// `position` and `stack`.
struct block_origin {
  std::string_view name;                // the array's label, if it has one
  std::string_view place;               // where a script's array is in its case file
  std::span<const named_frame> frames;  // innermost first; if empty, the stack is unwound
  // An address in a function that has just returned the block. It becomes the innermost frame.
  std::uint64_t made_in = 0;
  range_position position;
  stack_id stack = no_stack;
  bool is_first_use = false;  // a library allocates it once, for whichever caller comes first
  bool is_in_caching_library = false;  // such as cuBLAS, which allocates it for itself
  bool is_scratch = false;   // a library takes it from a framework's pool, and it is no tensor
  std::uint64_t module = 0;  // the address of the model's module that is running, or 0
};

// How to find the chunks that a pool (a caching allocator) took from the driver.
enum class pool_memory : std::uint8_t {
  by_address,       // any allocation that contains one of the pool's blocks is a chunk
  only_by_address,  // the same, and a block outside all known allocations is ignored
  announced,        // the source reports each chunk with `block_role::pool`
  // By address, and a block outside device memory is ignored. The pool is lost if its blocks and
  // frees do not balance. All such pools of one name have one set of figures.
  audited,
};

// Whether a pool's blocks are seen with no help from the program.
constexpr bool is_seen_unaided(pool_memory found) {
  return found == pool_memory::announced || found == pool_memory::audited;
}

// How a keeper holds its blocks. python/_vramledger_hooks/keepers.py has the same numbers.
enum class keeping : std::uint8_t { directly, by_autograd, as_garbage };

namespace events {

// Introduces a pool, before any of its blocks.
struct pool_named {
  pool_id pool = 0;
  std::string_view name;
  pool_memory found = pool_memory::by_address;
};

// The source can no longer report this pool's blocks.
struct pool_lost {
  pool_id pool = 0;
  blind_reason why = blind_reason::not_known;
};

// The program has released a block, and `pool` holds it until a later free.
struct retire {
  block_key key;
  pool_id pool = 0;
};

// An allocation failed for lack of memory.
struct refusal {
  std::int64_t bytes = 0;  // 0 if not known
  std::optional<device_id> device;
  block_origin origin;
};

// A block was allocated, or an object such as a stream was created. A live block with the same key
// is released first, since its free may be reported late.
struct acquire {
  block_key key;
  std::int64_t bytes = 1;  // 1 for an object
  gauge measure = gauge::allocated;
  backing backed = backing::none;
  block_role role = block_role::array;
  std::optional<device_id> device;  // by default the calling thread's
  // The id of the pool that is behind this allocation, or 0. It is either a chunk of that pool
  // (`block_role::pool`), or a tensor that the pool's framework took from the stream-ordered pool.
  std::uint16_t taken_by = 0;
  // The number of the thread that asked for it. A new thread takes that of one that has ended.
  std::uint8_t thread = 0;
  std::uint64_t context = 0;  // the CUDA context whose destruction frees it; 0 for none
  block_origin origin;
  call_time at = 0;
};

// A block was freed. The event is ignored if the block is unknown, or was acquired after the
// freeing call `began`: another thread can get the same address before the free is reported.
struct release {
  block_key key;
  call_time began = end_of_time;
};

// A context was destroyed. Its blocks are gone, but still count as `left`.
struct context_end {
  std::uint64_t context = 0;
};

// A range of addresses was mapped to the block `shown`, or unmapped if there is no such block.
struct mapping {
  std::uint64_t address = 0;
  std::int64_t bytes = 0;
  std::optional<block_key> shown;
};

// Names the block that contains an address.
struct label {
  std::uint64_t address = 0;
  std::string_view name;
  pool_id pool = 0;
};

// Two live blocks of the same size swap their owners.
struct trade {
  block_key first;
  block_key second;
};

// One term of the program's own memory estimate. It replaces an earlier term of the same name.
struct count {
  std::string_view term;
  std::int64_t bytes = 0;
  std::optional<device_id> device;
};

// A pushed range has no id and ends on its own thread. A started range has an id, by which any
// thread can end it.
struct range_begin {
  std::string_view name;
  std::uint64_t domain = 0;
  std::uint64_t id = 0;
  bool belongs_to_library = false;
  range_id range = root_range;  // filled in by the watcher
};

struct range_end {
  std::uint64_t domain = 0;
  std::uint64_t id = 0;
  range_id range = root_range;  // filled in by the watcher
};

// A kernel runs, by itself or as part of a graph.
struct launch {
  std::string_view kernel;  // the mangled name
  // A hash of `kernel`. A source that launches often computes it once.
  std::uint64_t identity = stable_hash(kernel);
  // Distinguishes kernels that share a symbol, such as the candidates of an autotuner.
  std::uint64_t variant = 0;
  bool is_step_kernel = false;  // it matches --step-kernel; filled in by the watcher
  // The event is a framework's own step, such as an optimizer's, and not a kernel.
  bool is_framework_step = false;
  bool is_replayed = false;  // that step was captured, and now runs as part of a graph
  std::optional<device_id> device;
};

// A boundary of a marked step. The first `begins` also ends the setup.
enum class step : std::uint8_t { setup_ends, begins, ends };

// The driver's memory for a process that has a context and nothing else.
struct bare_context {
  device_id device = 0;
  std::int64_t bytes = 0;
};

// The process's memory as the driver reports it, less the bare context. A single reading with no
// `bytes` makes `measured` unknown for the whole run.
struct reading {
  device_id device = 0;
  range_id range = root_range;
  std::optional<std::int64_t> bytes;
};

// The driver has reserved a stack of this size for every thread that the device can run.
struct kernel_stack {
  device_id device = 0;
  std::string_view kernel;  // that needs it; empty if the program has set the limit itself
  std::int64_t bytes_of_a_thread = 0;
  std::int64_t bytes_of_all_threads = 0;  // beyond what a bare context has
};

// A live block was found to be a model's or an optimizer's.
struct tensor {
  block_key key;
  tensor_role role = tensor_role::none;
  std::uint64_t module = 0;  // as `block_origin::module`
};

struct module_name {
  std::uint64_t module = 0;
  std::string_view name;
};

// What keeps the blocks of a pile alive: see `piled_block`.
struct keeper {
  std::uint32_t pile = 0;
  std::string_view path;  // "history[...], a list in train.py"; empty if it is not known
  // If what is kept is a small view of each block: the size of one view, and of its block.
  std::int64_t view_bytes = 0;
  std::int64_t viewed_bytes = 0;
  keeping how = keeping::directly;
  std::int64_t bytes_in_use = 0;  // for garbage: those of the site's blocks that are none
};

}  // namespace events

// A live block of a site whose blocks are piling up.
struct piled_block {
  std::uint32_t pile = 0;
  bool is_old = false;  // so it is part of the pile, and no temporary
  std::uint64_t address = 0;
  std::int64_t bytes = 0;
};

using event = std::variant<events::acquire, events::release, events::context_end, events::mapping,
                           events::label, events::trade, events::count, events::range_begin,
                           events::range_end, events::launch, events::step, events::bare_context,
                           events::reading, events::pool_named, events::pool_lost, events::retire,
                           events::refusal, events::kernel_stack, events::tensor,
                           events::module_name, events::keeper>;

class event_sink {
 public:
  event_sink() = default;
  event_sink(const event_sink&) = delete;
  event_sink& operator=(const event_sink&) = delete;
  virtual ~event_sink() = default;

  virtual void take(const event& what) = 0;
};

}  // namespace vramledger
