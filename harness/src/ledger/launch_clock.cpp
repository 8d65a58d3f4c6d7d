#include "ledger/launch_clock.hpp"

#include <algorithm>

namespace vramledger {
namespace {

constexpr kernel_id all_calls = launch_history::all_calls;
constexpr kernel_id named_kernels = launch_history::named_kernels;
constexpr kernel_id frameworks_steps = launch_history::frameworks_steps;

constexpr bool is_power_of_two(std::int64_t count) {
  return (count & (count - 1)) == 0;
}

// Whether a bucket holds one of the kernel's launches whose number is a multiple of the stride.
bool holds_a_stride_of(const kernel_row& kernel, std::int64_t stride, std::uint32_t bucket) {
  const std::int64_t before = bucket == 0 ? 0 : kernel.launches_by[bucket - 1];
  return kernel.launches_by[bucket] / stride > before / stride;
}

}  // namespace

launch_clock::launch_clock(ledger_state& state, table_storage& storage, accounts& books)
    : state_(state), history_(state.launches), storage_(storage), books_(books) {}

void launch_clock::start() {
  storage_.reserve(&history_, offsetof(launch_history, kernels));
  while (history_.kernels.size() < launch_history::first_kernel)
    history_.kernels.append(storage_, {});
  history_.is_kept = 1;
}

// Null if the table is full.
launch_clock::symbol_rows* launch_clock::rows_of(const events::launch& launched) {
  if (const auto known = rows_.find(launched.identity); known != rows_.end()) return &known->second;
  if (history_.kernels.room() == 0) return nullptr;
  const text_id name =
      history_.names.has_room_for(1) ? history_.names.add(storage_, launched.kernel) : no_text;
  return &(rows_[launched.identity] = {history_.kernels.append(storage_, {.name = name}),
                                       launched.variant});
}

[[gnu::noinline]] kernel_id launch_clock::row_of_variant(symbol_rows& rows, std::uint64_t variant) {
  if (const auto known = rows.by_variant.find(variant); known != rows.by_variant.end())
    return known->second;
  if (history_.kernels.is_half_full()) return no_row;
  return rows.by_variant[variant] = history_.kernels.append(
             storage_, {.name = history_.kernels[rows.of_all].name, .symbols_row = rows.of_all});
}

void launch_clock::count_in(kernel_id row) {
  if (row == no_row) return;
  kernel_row& kernel = history_.kernels[row];
  const std::int64_t now = history_.calls();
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
}

// Until there are enough of them to be the steps, the kernels cut too.
[[gnu::noinline]] bool launch_clock::count_frameworks_step() {
  count_in(frameworks_steps);
  if (!history_.has_frameworks_steps()) return true;
  history_.likeliest = pacer_ = frameworks_steps;
  return is_time_to_cut();
}

bool launch_clock::count_launch(const events::launch& launched) {
  ++history_.kernels[all_calls].launches;
  if (launched.is_frameworks_step) return count_frameworks_step();
  if (symbol_rows* rows = rows_of(launched)) {
    count_in(rows->of_all);
    if (launched.variant != rows->first_variant) count_in(row_of_variant(*rows, launched.variant));
  }
  if (launched.is_step_kernel) {
    count_in(named_kernels);
    history_.likeliest = pacer_ = named_kernels;
  }
  return is_time_to_cut();
}

[[gnu::noinline]] bool launch_clock::count_allocation(stack_id stack) {
  ++history_.kernels[all_calls].launches;
  newest_stack_ = std::max(newest_stack_, stack);
  return is_time_to_cut();
}

// It has missed several turns.
bool launch_clock::has_stopped(kernel_id row) const {
  const kernel_row& kernel = history_.kernels[row];
  return static_cast<double>(history_.calls() - kernel.last) > 4 * kernel.mean_gap();
}

bool launch_clock::is_time_to_cut() {
  const auto has_just_run = [this](kernel_id row) {
    return history_.kernels[row].last == history_.calls();
  };
  if (pacer_ != named_kernels && pacer_ != frameworks_steps) {
    if (has_just_run(history_.likeliest)) pacer_ = history_.likeliest;
    // A choice looks at every kernel, so with many kernels it waits for some calls to pay for it.
    const bool is_paid_for = 16 * (history_.calls() - last_choice_) >= history_.kernels.size();
    if (is_paid_for && (is_choice_due_ || (pacer_ != all_calls && has_stopped(pacer_))))
      choose_pacer();
  }
  if (pacer_ != all_calls && !has_just_run(pacer_)) return false;
  const std::int64_t launches = history_.kernels[pacer_].launches;
  return (launches & (stride_for(launches) - 1)) == 0;
}

// To change the kernel is to cut at another point of the step. One that is only a few launches
// ahead, as it is in the middle of a step or after some pass of another kind, is as good.
bool launch_clock::keeps_pace_with(kernel_id row, const kernel_loop& loop) const {
  const kernel_row& kernel = history_.kernels[row];
  return row != all_calls && kernel.last >= loop.first &&
         std::abs(kernel.launches - loop.turns) <= 1 + loop.turns / 16;
}

[[gnu::cold, gnu::noinline]] void launch_clock::choose_pacer() {
  is_choice_due_ = false;
  last_choice_ = history_.calls();
  const std::vector<kernel_loop> loops = find_loops(history_, 2);
  kernel_id& likeliest = history_.likeliest;
  if (!loops.empty() && !keeps_pace_with(likeliest, loops.front()))
    likeliest = loops.front().kernels.front();

  // A loop that has only just begun weighs little, but may be the one that the others led up to.
  const auto newcomer = std::ranges::find_if(loops, [&](const kernel_loop& loop) {
    return loop.first > history_.kernels[likeliest].last && !has_stopped(loop.kernels.front());
  });
  if (newcomer == loops.end()) {
    pacer_ = has_stopped(likeliest) ? all_calls : likeliest;
  } else if (pacer_ == likeliest || !keeps_pace_with(pacer_, *newcomer)) {
    pacer_ = newcomer->kernels.front();
  }
}

[[gnu::cold, gnu::noinline]] void launch_clock::cut() {
  const std::uint32_t bucket = state_.clock.current;
  for (kernel_row& kernel : history_.kernels.rows()) kernel.launches_by[bucket] = kernel.launches;
  books_.close_bucket_at_floors();
  if (state_.clock.current == step_clock::buckets - 1) drop_some_cuts();
}

// What stays: the cuts on the strides of the likeliest loop and of the one that runs now, and
// enough others that every part of the run keeps some.
void launch_clock::drop_some_cuts() {
  const kernel_row& pacer = history_.kernels[pacer_];
  const kernel_row& likeliest = history_.kernels[history_.likeliest];
  const std::int64_t sharers = pacer_ == history_.likeliest ? 1 : 2;
  const bucket_levels& calls_by = history_.kernels[all_calls].launches_by;
  const std::int64_t widest = history_.calls() / 16;

  const std::uint32_t closed = state_.clock.current;
  std::vector<std::uint32_t> kept;
  for (std::uint32_t bucket = 0; bucket < closed; ++bucket) {
    const std::int64_t start = kept.empty() ? 0 : calls_by[kept.back()];
    if (bucket + 1 == closed || calls_by[bucket + 1] - start > widest ||
        (!history_.has_frameworks_steps() &&
         holds_a_stride_of(history_.kernels[frameworks_steps], 1, bucket)) ||
        holds_a_stride_of(pacer, stride_for(sharers * pacer.launches), bucket) ||
        holds_a_stride_of(likeliest, stride_for(sharers * likeliest.launches), bucket))
      kept.push_back(bucket);
  }
  for (kernel_row& kernel : history_.kernels.rows())
    join_buckets(kernel.launches_by, kept, std::ranges::max);
  books_.join_buckets_up_to(kept);
}

}  // namespace vramledger
