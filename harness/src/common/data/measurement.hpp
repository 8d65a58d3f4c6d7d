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

namespace vramledger {

enum class number : std::uint8_t { setup, peak, growth, left, steady, step_peak };

constexpr auto names_of(number) {
  return spellings("setup", "peak", "growth", "left", "steady", "step_peak");
}

// What every gauge reports. The other two need steps, and the first release stored neither.
inline constexpr std::array gauge_numbers{number::setup, number::peak, number::growth,
                                          number::left};
inline constexpr std::array all_numbers{number::setup, number::peak,   number::growth,
                                        number::left,  number::steady, number::step_peak};

// Growth compares three windows of at least this many steps.
inline constexpr std::int64_t shortest_window = 2;

// Doubles hold every whole number of bytes up to 8 PiB exactly.
using figure = std::optional<double>;

// One of a run's loops that is not its step.
struct other_loop {
  std::string kernel;
  std::int64_t window = 0;  // in its turns
};

struct figures {
  figure& operator[](number which) { return values[static_cast<std::size_t>(which)]; }
  const figure& operator[](number which) const { return values[static_cast<std::size_t>(which)]; }
  [[nodiscard]] bool known() const { return (*this)[number::peak].has_value(); }
  [[nodiscard]] double or_zero(number which) const { return (*this)[which].value_or(0); }
  [[nodiscard]] figure whole_peak() const {
    return peak_with_pools ? peak_with_pools : (*this)[number::peak];
  }

  std::array<figure, all_numbers.size()> values;
  figure peak_with_pools;  // and with caches, where `values` leaves those out
  double late_rise = 0;    // a single rise after the warm-up
  bool uneven = false;     // it grows, but in few of the steps
  // Of a program's gauge: it grows only as its owners do, and they are judged each by itself.
  bool grows_by_owners = false;
  std::optional<other_loop> grows_in;  // so `growth` is for each turn of that
};

// The figures that leave pools and caches out, beside the peak that has them.
figures with_whole_peak(figures own, const figures& whole);

// A gauge that is absent is unknown; in a range, it is zero.
using gauge_figures = std::map<gauge, figures>;

const figures& figures_of(const gauge_figures& gauges, gauge measure);

struct range_figures {
  std::string path;
  std::int64_t calls = 0;
  gauge_figures gauges;
  bool is_of_a_library = false;  // or lies below one that is
};

// By how much the peak of a gauge in a range varied between runs.
using range_spreads = std::map<std::string, std::map<gauge, double>>;

// Stands for the text of all lines that nothing tells apart, as in a program with no symbols.
inline constexpr std::string_view unknown_statement = "(stripped)";

// Why the highs of a call stack differ from step to step, the slightest first.
enum class variation : std::uint8_t { none, rounding, input, lag };

constexpr auto names_of(variation) {
  return spellings("none", "rounding", "input", "lag");
}

// The bytes that reach one line by one chain of functions. A line such as `trainer.train()` has
// hundreds, and their own peaks do not depend on the moment at which the gauge peaked.
struct stack_figures {
  std::string id;  // a hash of the functions' names
  double peak = 0;
  double large_blocks = 0;  // the most at once that a pool may have rounded
  double between_runs = 0;  // by which its peak varied under `update --runs`
  // The rest is of the steps after the warm-up.
  variation varies = variation::none;
  double swing = 0;    // from its lowest high to its highest
  double spread = 0;   // by which another draw may pass its peak; 0 if it has shown its cap
  double early = 0;    // by which the warm-up was higher
  double carried = 0;  // by which what it keeps between steps may pass its steady level
  std::shared_ptr<const call_site> site;  // no file holds this
};

// The blocks of one array or line in one range.
struct block_group {
  std::string range;
  std::string name;       // of the array, or else of the function
  std::string statement;  // the text of the line, where that is all that names the array
  std::string place;
  gauge measure = gauge::allocated;
  block_role role = block_role::array;
  bool suppressed = false;
  figures bytes;
  double at_peak = 0;  // when the gauge peaked
  std::int64_t blocks_left = 0;
  std::int64_t most_blocks = 0;
  std::int64_t block_bytes = 0;
  std::int64_t blocks_made = 0;
  call_site site;
  std::optional<block_trend> trend;   // of a program's line
  std::vector<stack_figures> stacks;  // of a program's line of bytes, by id
};

// All that tells groups apart, but their place. An overhead's name is only its title.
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

// Covers the steps after the point before it, up to and including step `steps` - 1. In a run with
// no steps it counts launches and allocations.
struct timeline_point {
  std::int64_t steps = 0;
  std::int64_t low = 0;   // the lowest end-of-step level
  std::int64_t high = 0;  // the peak
};

// The kernel whose launches are a run's steps.
struct step_kernel {
  std::string name;
  bool was_found = false;         // and not named by the user
  bool count_varies = false;      // between the runs of `update --runs`
  bool is_the_optimizer = false;  // and so no kernel at all
  bool is_replayed = false;       // a graph has captured the optimizer's step
};

// What a pool holds at one moment.
struct pool_split {
  double live = 0;
  double idle = 0;
};

// A pool that we see into.
struct pool_figures {
  std::string name;
  bool is_a_frameworks = false;  // so the program did nothing to have it seen
  pool_split at_peak;            // of its live blocks
  double most_held = 0;
  std::optional<pool_split> at_refusal;
};

// What the groups of a pool's memory are called.
inline std::string group_name_of_pool(std::string_view name) {
  return std::string(name.empty() ? "the program's pool" : name);
}

// A call that keeps freed blocks from being used again, as PyTorch's record_stream does.
struct delayed_reuse {
  double chunks = 0;  // that a pool took right after such a call
  call_site site;
};

// The latest request that ran out of memory.
struct refusal {
  double bytes = 0;  // 0 if not known
  call_site site;
};

// A matrix product that torch.compile timed with padded copies of its operands, and without.
struct padding_choice {
  std::string name;
  double bytes = 0;  // of the operands and the result, where they would be copied
  bool is_padded = false;
};

// What an earlier release did not store. Only the upgrade of its files says so.
enum class missing_fact : std::uint8_t {
  kind,          // whether it is a program's or a scope's
  block_counts,  // and the trends of lines
  stacks,
  endings,  // refused requests and deaths
  folders,  // of the paths among the arguments; nor the variables
};

constexpr auto names_of(missing_fact) {
  return spellings("kind", "block_counts", "stacks", "endings", "folders");
}

// The figures of one process on one device.
struct measurement {
  std::int64_t steps = 0;
  std::optional<step_kernel> kernel;  // none if ranges or marks are the steps
  std::int64_t warmup = 0;
  std::int64_t window = 0;  // 0 when growth is unknown
  // The most steps by which a window may miss its place. A loop has few cuts if another looked more
  // like the step for a while.
  std::int64_t window_error = 0;
  gauge_figures gauges;
  figures taken_exact;     // allocated + managed
  figures taken_measured;  // measured + managed
  // Whether all these figures leave out the groups of pools' memory and of caches. What is taken
  // then has the pools' live blocks.
  bool sets_pools_aside = false;
  std::vector<pool_figures> pools;  // by name
  std::optional<refusal> refused;
  std::optional<delayed_reuse> delayed;
  std::vector<padding_choice> paddings;  // by name
  figure context;
  std::vector<range_figures> ranges;  // parents first
  std::vector<block_group> blocks;
  std::map<gauge, std::vector<timeline_point>> timeline;
  std::vector<missing_fact> missing;

  [[nodiscard]] bool lacks(missing_fact fact) const {
    return std::ranges::count(missing, fact) > 0;
  }
  // Whether the group is the memory of a pool whose blocks were seen.
  [[nodiscard]] bool sees_into(const block_group& group) const {
    return group.role == block_role::pool && sets_pools_aside;
  }
  const figures& operator[](gauge measure) const { return figures_of(gauges, measure); }
};

// Each number becomes a star, unless `other`, which differs only in its numbers, has the same one.
std::string with_stars(std::string_view path, std::string_view other = "");

// The ranges of `some` that `others` lacks, without libraries' and those below one that is listed.
std::vector<std::string> ranges_only_in(const measurement& some, const measurement& others);

bool sees_into_a_framework(const measurement& figures);

// The peak that a budget and a card must hold, context included.
double card_bytes_needed(const measurement& figures);

// The parts of `measured` at its peak, which add up to it.
struct breakdown_part {
  std::string name;
  std::optional<std::string> range;
  double bytes = 0;
};

std::vector<breakdown_part> breakdown_of(const measurement& figures);

// Adds up those of one id.
void merge_stacks(std::vector<stack_figures>& stacks);

// Joins groups that differ only in their place, so that a moved line changes no baseline. A
// program's lines stay apart, in the order of their figures, which may be all that tells them
// apart.
std::vector<block_group> merged_by_name(std::vector<block_group> groups);

}  // namespace vramledger
