#include "ledger/step_clock.hpp"

#include <algorithm>

#include "common/base/limits.hpp"

namespace vramledger {
namespace {

constexpr kernel_id all_calls = clock_state::all_calls;
constexpr kernel_id marked_steps = clock_state::marked_steps;
constexpr kernel_id named_kernels = clock_state::named_kernels;
constexpr kernel_id frameworks_steps = clock_state::frameworks_steps;

constexpr std::int64_t never = INT64_MAX;

// How many cuts the loops get that are not the step. Any of them may yet turn out to be.
constexpr std::int64_t cuts_of_the_runner_up = 56;
constexpr std::int64_t cuts_of_a_side_loop = 24;
constexpr std::array<std::int64_t, 6> cuts_of_past_loops{48, 24, 12, 12, 12, 12};  // by weight
// No bucket is wider than this share of the run, whatever the loops do.
constexpr std::int64_t fewest_parts = 16;

// Cuts are dropped until so many are left. Those of the steps are never among the dropped.
constexpr std::size_t most_kept_cuts = most_buckets - 16;
static_assert(std::max(cut_schedule::most_of_the_steps, cut_schedule::most_of_marked_steps) +
                  cut_schedule::most_of_the_warmup + 2 <=
              most_kept_cuts);
static_assert(4 * cut_schedule::most_of_a_planned_part < most_buckets - 1);

constexpr bool is_power_of_two(std::int64_t count) {
  return (count & (count - 1)) == 0;
}

}  // namespace

step_clock::step_clock(ledger_state& state, table_storage& storage, accounts& account_list,
                       const step_plan& plan, bool counts_launches)
    : clock_(state.clock), storage_(storage), accounts_(account_list) {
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
  return &(rows_[launched.identity] = {row, launched.variant});
}

[[gnu::noinline]] kernel_id step_clock::row_of_variant(symbol_rows& rows, std::uint64_t variant) {
  if (const auto known = rows.by_variant.find(variant); known != rows.by_variant.end())
    return known->second;
  if (clock_.kernels.is_half_full()) return no_row;
  const text_id name = clock_.kernels[rows.of_all].name;
  return rows.by_variant[variant] = clock_.kernels.append(
             storage_, {.next_cut = never, .name = name, .symbols_row = rows.of_all});
}

// True if the row has come to its next cut.
bool step_clock::count_in(kernel_id row) {
  if (row == no_row) return false;
  kernel_row& kernel = clock_.kernels[row];
  const std::int64_t now = clock_.calls();
  if (kernel.launches++ == 0) {
    kernel.first = now;
  } else {
    const auto gap = static_cast<double>(now - kernel.last);
    kernel.squared_gaps += gap * gap;
    kernel.novel_gaps += kernel.newest_stack != newest_stack_ ? 1 : 0;
    is_choice_due_ = is_choice_due_ || is_power_of_two(kernel.launches);
  }
  kernel.last = now;
  kernel.newest_stack = newest_stack_;
  kernel.follows = latest_kernel_;
  return kernel.launches >= kernel.next_cut;
}

// For the rows that keep time without launches.
bool step_clock::count_step_in(kernel_id row) {
  const bool is_the_step =
      row == marked_steps || (!clock_.has_marks() && clock_.kernels[named_kernels].launches == 0);
  if (is_the_step) {
    clock_.kernels[all_calls].launches += need_.end_step(clock_.kernels[row].launches + 1);
    if (need_.is_deaf()) clock_.has_been_deaf = 1;
  }
  return count_in(row);
}

bool step_clock::count_launch(const events::launch& launched) {
  if (clock_.counts_launches == 0) return false;
  bool is_due = count_call();
  if (launched.is_frameworks_step) [[unlikely]] {
    if (launched.is_replayed) clock_.has_replayed_steps = 1;
    is_due |= count_step_in(frameworks_steps);
    return is_due && review();
  }
  need_.count_launch();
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

kernel_id step_clock::steps_row() const {
  if (clock_.has_marks()) return marked_steps;
  if (clock_.kernels[named_kernels].launches > 0) return named_kernels;
  return clock_.has_frameworks_steps() ? frameworks_steps : clock_.likeliest;
}

// It has missed several turns.
bool step_clock::has_stopped(kernel_id row) const {
  const kernel_row& kernel = clock_.kernels[row];
  return row == all_calls ||
         static_cast<double>(clock_.calls() - kernel.last) > 4 * kernel.mean_gap();
}

// To change the kernel is to cut at another point of the step. One that is only a few launches
// ahead, as it is in the middle of a step or after some pass of another kind, is as good.
bool step_clock::keeps_pace_with(kernel_id row, const kernel_loop& loop) const {
  const kernel_row& kernel = clock_.kernels[row];
  return row != all_calls && kernel.last >= loop.first &&
         std::abs(kernel.launches - loop.turns) <= 1 + loop.turns / 16;
}

void step_clock::choose_loops() {
  is_choice_due_ = false;
  last_choice_ = clock_.calls();
  const std::vector<kernel_loop> loops = find_loops(clock_, 2, run_state::going_on);
  if (!loops.empty() && !keeps_pace_with(clock_.likeliest, loops.front()))
    clock_.likeliest = loops.front().kernels.front();

  // A loop that has only just begun weighs little, but may be the one that the others led up to.
  const auto newest = std::ranges::max_element(loops, {}, &kernel_loop::first);
  if (newest != loops.end() && !keeps_pace_with(newest_, *newest))
    newest_ = keeps_pace_with(steps_row(), *newest) ? all_calls : newest->kernels.front();

  // A row of the weightiest loop that runs now beside the steps and `other`; `kept` if that will
  // do.
  const auto row_beside = [&](kernel_id other, kernel_id kept) {
    const auto loop = std::ranges::find_if(loops, [&](const kernel_loop& each) {
      return !has_stopped(each.kernels.front()) && !keeps_pace_with(steps_row(), each) &&
             !keeps_pace_with(other, each);
    });
    if (loop == loops.end()) return all_calls;
    return keeps_pace_with(kept, *loop) ? kept : loop->kernels.front();
  };
  const kernel_id next = row_beside(all_calls, running_);
  if (next != all_calls && next != running_ && has_stopped(running_) &&
      clock_.kernels[next].first > clock_.kernels[steps_row()].last)
    ++later_loops_;
  running_ = next;
  // A time step may rank below both its iterations and its rare reports until the run is over.
  third_ = row_beside(running_, third_);
}

// The step's row comes first. With no loop at all that is `all_calls`, which gives a chart.
std::array<step_clock::followed_row, 6> step_clock::rows_to_follow() const {
  const kernel_id steps = steps_row();
  const bool is_after_steps = has_stopped(steps);
  std::array<followed_row, 6> rows{{
      {steps, cut_schedule::most_of_the_steps},
      {frameworks_steps, cuts_of_a_side_loop},
      {clock_.likeliest, cuts_of_a_side_loop},
      {running_, cuts_of_the_runner_up},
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
  return followed.row == marked_steps ? cut_schedule::of_steps(clock_, marked_steps, count)
                                      : cut_schedule{count, followed.most_cuts};
}

// Some row has come to its next cut, or a new loop may have shown itself. True if it is time to
// cut.
[[gnu::cold, gnu::noinline]] bool step_clock::review() {
  const std::int64_t now = clock_.calls();
  const std::int64_t opened = clock_.count_before(all_calls, clock_.current);
  const std::int64_t widest = std::max(now / fewest_parts, clock_state::fewest_steps);
  bool is_time = now - opened >= widest;
  // A choice looks at every kernel, so with many kernels it waits for some calls to pay for it.
  const bool is_paid_for = 16 * (now - last_choice_) >= clock_.kernels.size();
  if (is_paid_for && (is_choice_due_ || is_time)) choose_loops();
  is_in_marked_steps_ = clock_.has_marks() && !has_stopped(marked_steps);

  const auto cuts_itself = [](followed_row each) {
    return each.row == no_row || each.row == marked_steps;
  };
  for (const followed_row& each : followed_) {
    if (!cuts_itself(each)) clock_.kernels[each.row].next_cut = never;
  }
  clock_.kernels[all_calls].next_cut = never;
  followed_ = rows_to_follow();
  for (const followed_row& each : followed_) {
    if (cuts_itself(each)) continue;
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

// The cuts of the steps, and fewer of the others' as `coarseness` rises. In the end none of theirs.
std::vector<std::uint32_t> step_clock::cuts_to_keep(std::span<const followed_row> others,
                                                    std::int64_t coarseness) const {
  const auto holds_a_cut_of = [this](followed_row followed, std::uint32_t bucket) {
    if (followed.row == no_row || followed.most_cuts == 0) return false;
    const cut_schedule schedule = schedule_of(followed, clock_.kernels[followed.row].launches);
    return schedule.next_after(clock_.count_before(followed.row, bucket)) <=
           clock_.count_by(followed.row, bucket);
  };
  const followed_row steps{steps_row(), cut_schedule::most_of_the_steps};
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
    for (std::size_t run = 0; run < kept.size(); ++run)
      kernel.launches_by[run] = kernel.launches_by[kept[run]];
  }
}

}  // namespace vramledger
