#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "common/data/block_trend.hpp"
#include "common/data/call_site.hpp"
#include "common/data/gauge.hpp"

// The figures of a run: for each gauge, each range and each owner (an array or a source line).

namespace vramledger {

// The figures that describe a level over a run.
enum class number : std::uint8_t {
  setup,     // the level when the steps begin
  peak,      // the highest level
  growth,    // the lasting rise per step
  left,      // what was never freed
  steady,    // the lowest level between steps, late in the run
  step_peak  // the highest level in the steps after the warm-up
};

constexpr auto names_of(number) {
  return spellings("setup", "peak", "growth", "left", "steady", "step_peak");
}

// The numbers that every gauge reports. The other two exist only for a run with steps.
inline constexpr std::array gauge_numbers{number::setup, number::peak, number::growth,
                                          number::left};
inline constexpr std::array all_numbers{number::setup, number::peak,   number::growth,
                                        number::left,  number::steady, number::step_peak};

// Growth compares three windows of at least this many steps.
inline constexpr std::int64_t shortest_window = 2;

// Bytes or a count of objects; empty if unknown. A double is exact up to 8 PiB.
using figure = std::optional<double>;

// A loop of the run other than its step.
struct other_loop {
  std::string kernel;
  std::int64_t window = 0;  // the length of a growth window, in iterations of this loop
};

// The numbers of one gauge, for a whole run, a range or an owner.
struct figures {
  figure& operator[](number which) { return values[static_cast<std::size_t>(which)]; }
  const figure& operator[](number which) const { return values[static_cast<std::size_t>(which)]; }
  [[nodiscard]] bool known() const { return (*this)[number::peak].has_value(); }
  [[nodiscard]] double or_zero(number which) const { return (*this)[which].value_or(0); }
  // The peak including what is set aside, which is what a card must hold.
  [[nodiscard]] figure whole_peak() const {
    return peak_with_pools ? peak_with_pools : (*this)[number::peak];
  }

  std::array<figure, all_numbers.size()> values;
  figure peak_with_pools;  // includes pools' chunks and caches; empty if that is no different
  double late_rise = 0;    // the size of a single rise after the warm-up, which is not growth
  bool uneven = false;     // there is growth, but in few of the steps
  // All of this gauge's growth is that of its owners, which are judged one by one.
  bool grows_by_owners = false;
  std::optional<other_loop> grows_in;  // if set, `growth` is per iteration of that loop
};

// Returns `own`, which leaves out what is set aside, with the peak of `whole`, which includes it.
figures with_whole_peak(figures own, const figures& whole);

// A gauge that is absent from a run is unknown. One that is absent from a range is zero.
using gauge_figures = std::map<gauge, figures>;

const figures& figures_of(const gauge_figures& gauges, gauge measure);

struct range_figures {
  std::string path;        // "solve/halo"
  std::int64_t calls = 0;  // how often it was entered
  gauge_figures gauges;
  bool belongs_to_library = false;  // a library opened it, or one of its ancestors
};

// How much each gauge's peak varied between runs, by the path of the range.
using range_spreads = std::map<std::string, std::map<gauge, double>>;

// The `statement` of lines that cannot be told apart, as in a program with no symbols.
inline constexpr std::string_view unknown_statement = "(stripped)";

// Why a call stack's peak differs from step to step, the mildest reason first. Each is explained
// under the same name in docs/allowances.md.
enum class variation : std::uint8_t { none, rounding, input, lag };

constexpr auto names_of(variation) {
  return spellings("none", "rounding", "input", "lag");
}

// The figures of one call stack of a line, from which the line's allowances are sized. A line such
// as `trainer.train()` has hundreds of stacks. Each has its own peak, which does not depend on the
// moment at which the gauge peaked.
struct stack_figures {
  std::string id;  // a hash of the functions' names
  double peak = 0;
  double large_blocks = 0;  // how many live blocks were large enough for a pool to round up
  double between_runs = 0;  // how much `peak` varied under `update --runs`
  // The next five describe the steps after the warm-up. A step's "high" is its own peak.
  variation varies = variation::none;
  double swing = 0;    // the highest high less the lowest
  double spread = 0;   // how far other input data may exceed `peak`; 0 if the sizes have a cap
  double early = 0;    // how far the warm-up exceeded the highest high
  double carried = 0;  // how far the bytes kept between steps may exceed `steady`
  // These two are 0 unless several threads use the stack. The first is the most that one of them
  // held, and the second how far `peak` could rise if all held that at once.
  double thread_peak = 0;
  double overlap = 0;
  std::shared_ptr<const call_site> site;  // not stored in files
};

// The blocks of one owner (an array or a source line) in one range.
struct block_group {
  std::string range;
  std::string name;       // of the array, or else of the function
  std::string statement;  // the source text of the line, if the array has no label
  std::string place;      // "exchange_halo (halo.cu:41)", or a place in a case file
  gauge measure = gauge::allocated;
  block_role role = block_role::array;
  bool suppressed = false;
  figures bytes;
  double at_peak = 0;  // the group's level at the moment when its gauge peaked
  std::int64_t blocks_left = 0;
  std::int64_t most_blocks = 0;  // live at once
  std::int64_t block_bytes = 0;  // the size of the latest block
  std::int64_t blocks_made = 0;  // allocations over the whole run
  double largest_block = 0;      // only for a line that serves a server's requests
  call_site site;
  std::optional<block_trend> trend;   // only for a program's lines
  std::vector<stack_figures> stacks;  // sorted by id; only for a program's memory
};

// The key by which groups are matched. It leaves out the place, so that a line may move, and the
// name of an overhead, which is only a title.
inline auto identity_of(const block_group& group) {
  const std::string_view name = is_overhead(group.role) ? std::string_view() : group.name;
  return std::tuple(group.measure, std::string_view(group.range), name, group.role,
                    group.suppressed, std::string_view(group.statement));
}

// Whether a range is `ancestor` or lies below it. The empty path is the whole run.
bool is_within(std::string_view path, std::string_view ancestor);

inline std::string_view parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "" : path.substr(0, slash);
}

// One point of a gauge's chart. It covers the steps since the previous point.
struct timeline_point {
  std::int64_t steps = 0;  // so far; in a run with no steps, the launches and allocations so far
  std::int64_t low = 0;    // the lowest end-of-step level
  std::int64_t high = 0;   // the peak
};

// The kernel whose launches are a run's steps.
struct step_kernel {
  std::string name;
  bool was_found = false;         // found from the launches, and not named by the user
  bool count_varies = false;      // the number of launches varied under `update --runs`
  bool is_the_optimizer = false;  // the step is a framework's optimizer, and not a kernel
  bool is_replayed = false;       // a graph has captured the optimizer's step
};

// The bytes that a pool holds at one moment: handed out as blocks, or idle.
struct pool_split {
  double live = 0;
  double idle = 0;
};

// A pool whose blocks are tracked.
struct pool_figures {
  std::string name;
  bool belongs_to_framework =
      false;             // tracked through a framework's hooks, with no call by the program
  pool_split at_peak;    // when its live bytes peaked
  double most_held = 0;  // the most that it held at once, live and idle
  std::optional<pool_split> at_refusal;  // when an allocation last ran out of memory
};

// The `block_group::name` of a pool's chunks.
inline std::string group_name_of_pool(std::string_view name) {
  return std::string(name.empty() ? "the program's pool" : name);
}

// A call that keeps freed blocks from being used again, as PyTorch's record_stream does.
struct delayed_reuse {
  double chunks = 0;  // how many chunks a pool took right after such a call
  call_site site;
};

// The latest request that ran out of memory.
struct refusal {
  double bytes = 0;  // 0 if not known
  call_site site;
};

// torch.compile times a matrix product with and without padded operands, and keeps the faster.
struct padding_choice {
  std::string name;
  double bytes = 0;  // of the operands and the result, where they would be copied
  bool is_padded = false;
};

// A fact that a file of an earlier release lacks. Only the upgrade of such a file sets these.
enum class missing_fact : std::uint8_t {
  kind,          // whether the run is of a program or of a scope
  block_counts,  // and the trends of lines
  stacks,        // `block_group::stacks`
  endings,       // failed allocations, and processes that died
  folders,       // the folders of the paths among the arguments, and the environment variables
};

constexpr auto names_of(missing_fact) {
  return spellings("kind", "block_counts", "stacks", "endings", "folders");
}

// The figures of one process on one device.
struct measurement {
  std::int64_t steps = 0;
  std::optional<step_kernel> kernel;  // none if ranges or marks are the steps
  std::int64_t warmup = 0;            // the steps that growth leaves out
  std::int64_t window = 0;  // the steps in each of growth's three windows; 0 if growth is unknown
  // The most steps by which a window's edges may be misplaced. The ledger samples a loop coarsely
  // while another loop looks more like the step.
  std::int64_t window_error = 0;
  gauge_figures gauges;
  figures taken_exact;     // the device memory that the program asked for: allocated + managed
  figures taken_measured;  // the same by the driver's readings: measured + managed
  // Whether the figures above leave out pools' chunks and caches. If so, the two `taken` figures
  // count the pools' live blocks instead.
  bool sets_pools_aside = false;
  std::vector<pool_figures> pools;  // by name
  std::optional<refusal> refused;
  std::optional<delayed_reuse> delayed;
  std::vector<padding_choice> paddings;  // by name
  figure elastic;                        // the bytes of the cache that takes whatever is left
  figure context;                     // the bytes of the bare context, which `measured` leaves out
  std::vector<range_figures> ranges;  // parents first
  std::vector<block_group> blocks;
  std::map<gauge, std::vector<timeline_point>> timeline;
  std::vector<missing_fact> missing;

  [[nodiscard]] bool lacks(missing_fact fact) const {
    return std::ranges::count(missing, fact) > 0;
  }
  // Whether the group holds the chunks of a pool whose blocks are tracked.
  [[nodiscard]] bool is_tracked_pool(const block_group& group) const {
    return group.role == block_role::pool && sets_pools_aside;
  }
  const figures& operator[](gauge measure) const { return figures_of(gauges, measure); }
};

// Replaces each number with a star: "level 2 solve 7" gives "level * solve *". A number that
// `other` has in the same position stays, so with "level 2 solve 8" the result is "level 2 solve
// *".
std::string with_numbers_starred(std::string_view path, std::string_view other = "");

// The paths of the ranges that `some` has and `others` lacks. Libraries' ranges are left out, and
// so are the descendants of a listed range.
std::vector<std::string> ranges_only_in(const measurement& some, const measurement& others);

bool tracks_framework_pool(const measurement& figures);

// The peak that a budget and a card must hold, context included.
double card_bytes_needed(const measurement& figures);

// Some pools take one chunk whose size follows the card or its free memory, as XLA takes three
// quarters. That size says nothing about the program.
inline bool is_sized_by_the_card(const block_group& chunks, const figure& capacity) {
  return chunks.role == block_role::pool && chunks.most_blocks == 1 && capacity &&
         chunks.bytes.or_zero(number::peak) >= *capacity / 8;
}

// The parts of `measured` at its peak, which add up to it.
struct breakdown_part {
  std::string name;
  std::optional<std::string> range;
  double bytes = 0;
};

std::vector<breakdown_part> breakdown_of(const measurement& figures);

// Sorts the stacks by id, and adds up those that share one.
void merge_stacks(std::vector<stack_figures>& stacks);

// Joins groups that differ only in their place, so that moving an array changes no baseline. A
// program's lines stay separate. They are sorted by their figures, which may be their only
// difference.
std::vector<block_group> merged_by_name(std::vector<block_group> groups);

}  // namespace vramledger
