#include "ledger/step_clock.hpp"

#include <algorithm>

#include "common/base/limits.hpp"

namespace vramledger {
namespace {

constexpr kernel_id all_calls = clock_state::all_calls;
constexpr kernel_id marked_steps = clock_state::marked_steps;
constexpr kernel_id named_kernels = clock_state::named_kernels;
constexpr kernel_id framework_steps = clock_state::framework_steps;

constexpr std::int64_t never = INT64_MAX;

// The most cuts for loops other than the step. Any of them may yet turn out to be the step.
constexpr std::int64_t cuts_of_the_runner_up = 56;
constexpr std::int64_t cuts_of_a_side_loop = 24;
constexpr std::array<std::int64_t, 6> cuts_of_past_loops{48, 24, 12, 12, 12, 12};  // by rank
// No bucket is wider than a sixteenth of the run, whatever the loops do.
constexpr std::int64_t fewest_parts = 16;

// When the buckets run out, cuts are dropped until this many are left. The step's are all kept.
constexpr std::size_t most_kept_cuts = most_buckets - 16;
static_assert(std::max(cut_schedule::most_step_cuts, cut_schedule::most_marked_step_cuts) +
                  cut_schedule::most_warmup_cuts + 2 <=
              most_kept_cuts);
static_assert(4 * cut_schedule::most_cuts_in_planned_part < most_buckets - 1);

constexpr bool is_power_of_two(std::int64_t count) {
  return (count & (count - 1)) == 0;
}

}  // namespace

step_clock::step_clock(ledger_state& state, table_storage& storage, accounts& all_accounts,
                       const step_plan& plan, bool counts_launches)
    : clock_(state.clock), storage_(storage), accounts_(all_accounts) {
  storage_.reserve(&clock_, offsetof(clock_state, kernels));
  clock_.planned_steps = plan.steps.value_or(0);
  clock_.given_warmup = plan.warmup.value_or(-1);
  clock_.counts_launches = counts_launches ? 1 : 0;
  while (clock_.kernels.size() < clock_state::first_kernel) clock_.kernels.append(storage_, {});
}

// Null if the table is full.
step_clock::symbol_rows* step_clock::rows_of(const events::launch& launched) {
  if (const auto known = rows_.find(launched.identity); known != rows_.end()) return &known->second;
  if (clock_.kernels.room() == 0) return nullptr;
  const text_id name =
      clock_.names.has_room_for(1) ? clock_.names.add(storage_, launched.kernel) : no_text;
  const kernel_id row = clock_.kernels.append(storage_, {.next_cut = never, .name = name});
  return &(rows_[launched.identity] = {.of_all = row, .first_variant = launched.variant});
}

[[gnu::noinline]] kernel_id step_clock::row_of_variant(symbol_rows& rows, std::uint64_t variant) {
  if (const auto known = rows.by_variant.find(variant); known != rows.by_variant.end())
    return known->second;
  if (clock_.kernels.is_half_full()) return no_row;
  const text_id name = clock_.kernels[rows.of_all].name;
  return rows.by_variant[variant] = clock_.kernels.append(
             storage_, {.next_cut = never, .name = name, .symbol_row = rows.of_all});
}

// Counts one launch. True if the row has reached its next cut.
bool step_clock::count_in(kernel_id row) {
  if (row == no_row) return false;
  kernel_row& kernel = clock_.kernels[row];
  const std::int64_t now = clock_.calls();
  if (kernel.launches++ == 0) {
    kernel.first = now;
  } else {
    const auto gap = static_cast<double>(now - kernel.last);
    kernel.squared_gaps += gap * gap;
    kernel.gaps_with_new_stack += kernel.newest_stack != newest_stack_ ? 1 : 0;
    is_choice_due_ = is_choice_due_ || is_power_of_two(kernel.launches);
  }
  kernel.last = now;
  kernel.newest_stack = newest_stack_;
  kernel.follows = latest_kernel_;
  return kernel.launches >= kernel.next_cut;
}

// Counts a marked step or an optimizer's step. Both keep time while launch callbacks are off.
bool step_clock::count_step_in(kernel_id row) {
  const bool is_the_step =
      row == marked_steps || (!clock_.has_marks() && clock_.kernels[named_kernels].launches == 0);
  if (is_the_step) {
    clock_.kernels[all_calls].launches += callbacks_.end_step(clock_.kernels[row].launches + 1);
    if (callbacks_.are_off()) clock_.has_missed_launches = 1;
  }
  return count_in(row);
}

bool step_clock::count_launch(const events::launch& launched) {
  if (clock_.counts_launches == 0) return false;
  bool is_due = count_call();
  if (launched.is_framework_step) [[unlikely]] {
    if (launched.is_replayed) clock_.has_replayed_steps = 1;
    is_due |= count_step_in(framework_steps);
    return is_due && review();
  }
  callbacks_.count_launch();
  if (symbol_rows* rows = rows_of(launched)) {
    is_due |= count_in(rows->of_all);
    if (launched.variant != rows->first_variant)
      is_due |= count_in(row_of_variant(*rows, launched.variant));
    latest_kernel_ = rows->of_all;
  }
  if (launched.is_step_kernel) is_due |= count_in(named_kernels);
  return (is_due || is_choice_due_) && review();
}

void step_clock::end_step() {
  accounts_.end_step(!clock_.has_step_end(clock_.current));
  count_call();
  is_in_marked_steps_ = true;
  if (!count_step_in(marked_steps)) return;
  kernel_row& marks = clock_.kernels[marked_steps];
  const auto next_after = [this](std::int64_t step) {
    return cut_schedule::of_steps(clock_, marked_steps, step + 1).next_after(step);
  };
  has_full_bucket_ = next_after(marks.launches - 1) == marks.launches;
  marks.next_cut = next_after(marks.launches);
}

kernel_id step_clock::step_row() const {
  if (clock_.has_marks()) return marked_steps;
  if (clock_.kernels[named_kernels].launches > 0) return named_kernels;
  return clock_.has_framework_steps() ? framework_steps : clock_.likeliest_step;
}

// True if the kernel has not run for four of its usual gaps.
bool step_clock::has_stopped(kernel_id row) const {
  const kernel_row& kernel = clock_.kernels[row];
  return row == all_calls ||
         static_cast<double>(clock_.calls() - kernel.last) > 4 * kernel.mean_gap();
}

// Whether a kernel can stand for a loop: its count is within 1, plus a sixteenth, of the loop's.
// Changing to another kernel would move the cuts to another point in the step, so a kernel is kept
// while it is only a few launches off, as it is in the middle of a step.
bool step_clock::keeps_pace_with(kernel_id row, const kernel_loop& loop) const {
  const kernel_row& kernel = clock_.kernels[row];
  return row != all_calls && kernel.last >= loop.first &&
         std::abs(kernel.launches - loop.iterations) <= 1 + loop.iterations / 16;
}

void step_clock::choose_loops() {
  is_choice_due_ = false;
  last_choice_ = clock_.calls();
  const std::vector<kernel_loop> loops = find_loops(clock_, 2, run_state::going_on);
  if (!loops.empty() && !keeps_pace_with(clock_.likeliest_step, loops.front()))
    clock_.likeliest_step = loops.front().kernels.front();

  // A loop that has just begun ranks low, but may be the main loop that the others prepared for.
  const auto newest = std::ranges::max_element(loops, {}, &kernel_loop::first);
  if (newest != loops.end() && !keeps_pace_with(newest_, *newest))
    newest_ = keeps_pace_with(step_row(), *newest) ? all_calls : newest->kernels.front();

  // A kernel of the best ranked running loop that is neither the step nor the loop of `other`. It
  // is `kept` if that kernel belongs to the loop.
  const auto best_other_row = [&](kernel_id other, kernel_id kept) {
    const auto loop = std::ranges::find_if(loops, [&](const kernel_loop& each) {
      return !has_stopped(each.kernels.front()) && !keeps_pace_with(step_row(), each) &&
             !keeps_pace_with(other, each);
    });
    if (loop == loops.end()) return all_calls;
    return keeps_pace_with(kept, *loop) ? kept : loop->kernels.front();
  };
  const kernel_id next = best_other_row(all_calls, runner_up_);
  if (next != all_calls && next != runner_up_ && has_stopped(runner_up_) &&
      clock_.kernels[next].first > clock_.kernels[step_row()].last)
    ++later_loops_;
  runner_up_ = next;
  // A time step may rank below both its iterations and its rare reports until the run is over.
  third_ = best_other_row(runner_up_, third_);
}

// The step's row comes first. With no loop that is `all_calls`, so that there is still a chart.
std::array<step_clock::followed_row, 6> step_clock::rows_to_follow() const {
  const kernel_id steps = step_row();
  const bool is_after_steps = has_stopped(steps);
  std::array<followed_row, 6> rows{{
      {steps, cut_schedule::most_step_cuts},
      {framework_steps, cuts_of_a_side_loop},
      {clock_.likeliest_step, cuts_of_a_side_loop},
      {runner_up_, cuts_of_the_runner_up},
      {has_stopped(third_) ? no_row : third_, cuts_of_a_side_loop},
      {has_stopped(newest_) ? no_row : newest_, cuts_of_a_side_loop},
  }};
  for (followed_row& other : std::span(rows).subspan(1)) {
    const bool is_no_loop = other.row == all_calls && !is_after_steps;
    if (other.row == steps || is_no_loop) other.row = no_row;
  }
  return rows;
}

cut_schedule step_clock::schedule_of(followed_row followed, std::int64_t count) const {
  return followed.row == marked_steps
             ? cut_schedule::of_steps(clock_, marked_steps, count)
             : cut_schedule{.iterations = count, .most_cuts = followed.most_cuts};
}

// Called when a row has reached its next cut, or a new loop may have appeared. It chooses the loops
// to follow and schedules their next cuts. True if it is time to cut now.
[[gnu::cold, gnu::noinline]] bool step_clock::review() {
  const std::int64_t now = clock_.calls();
  const std::int64_t opened = clock_.count_before(all_calls, clock_.current);
  const std::int64_t widest = std::max(now / fewest_parts, clock_state::fewest_steps);
  bool is_time = now - opened >= widest;
  // Choosing visits every kernel. To bound the cost, it waits one call for each 16 kernels.
  const bool may_choose = 16 * (now - last_choice_) >= clock_.kernels.size();
  if (may_choose && (is_choice_due_ || is_time)) choose_loops();
  is_in_marked_steps_ = clock_.has_marks() && !has_stopped(marked_steps);

  const auto needs_no_schedule = [](followed_row each) {
    return each.row == no_row || each.row == marked_steps;
  };
  for (const followed_row& each : followed_) {
    if (!needs_no_schedule(each)) clock_.kernels[each.row].next_cut = never;
  }
  clock_.kernels[all_calls].next_cut = never;
  followed_ = rows_to_follow();
  for (const followed_row& each : followed_) {
    if (needs_no_schedule(each)) continue;
    kernel_row& kernel = clock_.kernels[each.row];
    const std::int64_t count = kernel.launches;
    const bool has_just_run = each.row == all_calls || (count > 0 && kernel.last == now);
    is_time |= has_just_run && schedule_of(each, count).next_after(count - 1) == count;
    kernel.next_cut = std::min(kernel.next_cut, schedule_of(each, count + 1).next_after(count));
  }
  std::int64_t& next_review = clock_.kernels[all_calls].next_cut;
  next_review = std::min(next_review, (is_time ? now : opened) + widest);
  return is_time;
}

[[gnu::cold, gnu::noinline]] void step_clock::cut() {
  has_full_bucket_ = false;
  const std::uint32_t bucket = clock_.current;
  const bool has_step_end = clock_.has_step_end(bucket);
  for (kernel_row& kernel : clock_.kernels.rows()) kernel.launches_by[bucket] = kernel.launches;
  accounts_.close_bucket(has_step_end);
  if (clock_.current == most_buckets - 1) drop_some_cuts();
}

// All of the step's cuts, and for each other loop its usual number divided by `coarseness`.
std::vector<std::uint32_t> step_clock::cuts_to_keep(std::span<const followed_row> others,
                                                    std::int64_t coarseness) const {
  const auto holds_a_cut_of = [this](followed_row followed, std::uint32_t bucket) {
    if (followed.row == no_row || followed.most_cuts == 0) return false;
    const cut_schedule schedule = schedule_of(followed, clock_.kernels[followed.row].launches);
    return schedule.next_after(clock_.count_before(followed.row, bucket)) <=
           clock_.count_by(followed.row, bucket);
  };
  const followed_row steps{step_row(), cut_schedule::most_step_cuts};
  const std::int64_t widest = (clock_.calls() / fewest_parts + 1) * coarseness;
  std::vector<std::uint32_t> kept;
  for (std::uint32_t bucket = 0; bucket < clock_.current; ++bucket) {
    const std::int64_t start = kept.empty() ? 0 : clock_.count_by(all_calls, kept.back());
    const auto is_wanted_by = [&](followed_row other) {
      return holds_a_cut_of({other.row, other.most_cuts / coarseness}, bucket);
    };
    if (bucket + 1 == clock_.current || clock_.count_by(all_calls, bucket + 1) - start > widest ||
        holds_a_cut_of(steps, bucket) || std::ranges::any_of(others, is_wanted_by))
      kept.push_back(bucket);
  }
  return kept;
}

void step_clock::drop_some_cuts() {
  const std::array<followed_row, 6> followed = rows_to_follow();
  std::vector<followed_row> others(followed.begin() + 1, followed.end());
  for (const kernel_loop& loop : find_loops(clock_, clock_state::fewest_steps)) {
    const std::size_t past = others.size() - (followed.size() - 1);
    if (past < cuts_of_past_loops.size() && has_stopped(loop.kernels.front()))
      others.push_back({loop.kernels.front(), cuts_of_past_loops[past]});
  }
  std::vector<std::uint32_t> kept = cuts_to_keep(others, 1);
  for (std::int64_t coarseness = 2; kept.size() > most_kept_cuts; coarseness *= 2)
    kept = cuts_to_keep(others, coarseness);

  accounts_.join_buckets_up_to(kept);
  for (kernel_row& kernel : clock_.kernels.rows()) {
    for (std::size_t bucket = 0; bucket < kept.size(); ++bucket)
      kernel.launches_by[bucket] = kernel.launches_by[kept[bucket]];
  }
}

}  // namespace vramledger
