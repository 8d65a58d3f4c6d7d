#include "measure/summary/trace_reading.hpp"

#include <fmt/core.h>

#include <map>
#include <unordered_map>

#include "common/base/posix.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

// "flux_12" and "flux_13" may be one line of a loop.
std::string without_numbers(const std::string& name) {
  std::string folded;
  for (const char letter : name) {
    const bool is_digit = letter >= '0' && letter <= '9';
    if (!is_digit || !folded.ends_with('*')) folded += is_digit ? '*' : letter;
  }
  return folded;
}

// The path without any library's ranges, which depend on the kernels that the library picks.
std::string own_path_of(const range_table& ranges, range_id range) {
  for (range_id outer = range; outer != root_range; outer = ranges.nodes[outer].parent) {
    if (ranges.nodes[outer].belongs_to_library != 0) range = ranges.nodes[outer].parent;
  }
  return stored_form_of(ranges.path_of(range));
}

// The stack as a text that does not depend on where the modules were loaded.
std::string addresses_in(const stack_table& stacks, stack_id stack) {
  std::string text;
  for (const stack_frame& frame : stacks.frames_of(stack)) {
    const loaded_module& module = stacks.modules[frame.module];
    text += frame.module == no_module ? fmt::format("{}:{}:{};", stacks.texts[frame.function],
                                                    stacks.texts[frame.file], frame.line)
                                      : fmt::format("{}+{};", base_name(stacks.texts[module.path]),
                                                    frame.address - module.base);
  }
  return text;
}

std::string lines_in(const call_site& site) {
  std::string text = fmt::format("{}:{};", site.own.line, site.text);
  for (const stack_line& frame : site.stack) {
    if (!frame.file.empty()) text += fmt::format("{}:{};", frame.file, frame.line);
  }
  return text;
}

class trace_reader {
 public:
  trace_reader(const process_tables& tables, device_id device, const summary_options& options)
      : tables_(tables), device_(device), namer_(*options.namer) {
    const step_timeline timeline = timeline_of(tables.ledger.clock, options.search);
    trace_.steps = timeline.steps;
    trace_.steps_are_launches = timeline.kernel.has_value();
    step_kernel_ = timeline.row;
  }

  block_trace read() {
    for (std::uint32_t index = 0; index < tables_.trace.rows.size(); ++index) read_row(index);
    return std::move(trace_);
  }

 private:
  void read_row(std::uint32_t index) {
    const trace_row& row = tables_.trace.rows[index];
    switch (row.what) {
      case trace_row::kind::acquired:
        if (row.device != device_) return;
        trace_.events.push_back({.site = site_of(row),
                                 .block = blocks_++,
                                 .bytes = row.amount,
                                 .steps_begun = steps_begun_});
        live_[index] = trace_.events.back();
        return;
      case trace_row::kind::released:
        if (const auto gone = live_.extract(row.subject)) {
          const trace_event& made = gone.mapped();
          trace_.events.push_back({.site = made.site,
                                   .block = made.block,
                                   .bytes = -made.bytes,
                                   .steps_begun = steps_begun_});
        }
        return;
      case trace_row::kind::launched:
        if (trace_.steps_are_launches && row.subject == step_kernel_) steps_begun_ = row.amount;
        return;
      case trace_row::kind::step_begins: ++steps_begun_; return;
      case trace_row::kind::step_ends: trace_.end_of_marked_steps = trace_.events.size(); return;
      case trace_row::kind::set_aside: return;
    }
  }

  std::uint32_t site_of(const trace_row& row) {
    const auto [known, is_new] = sites_.try_emplace({row.stack, row.range, row.label, row.memory});
    if (is_new) known->second = add_site(row);
    return known->second;
  }

  // Labels or ranges that differ only in a number give one site.
  std::uint32_t add_site(const trace_row& row) {
    trace_site site{.label = stored_form_of(tables_.trace.labels[row.label]),
                    .range = own_path_of(tables_.ranges, row.range),
                    .kind = row.memory};
    const std::uint64_t of_names =
        stable_hash(fmt::format("{}\n{}\n{}", without_numbers(site.label),
                                without_numbers(site.range), name_of(site.kind)));
    site.identity = stable_hash(addresses_in(tables_.stacks, row.stack), of_names);
    const auto [known, is_new] = by_identity_.try_emplace(site.identity, trace_.sites.size());
    if (!is_new) {
      trace_site& existing = trace_.sites[known->second];
      if (existing.label != site.label) existing.label = without_numbers(site.label);
      if (existing.range != site.range) existing.range = without_numbers(site.range);
      return known->second;
    }
    site.where = namer_.site_of(row.stack, gauge_of(row.memory));
    site.line_identity =
        site.where.has_line() ? stable_hash(lines_in(site.where), of_names) : site.identity;
    trace_.sites.push_back(std::move(site));
    return known->second;
  }

  const process_tables& tables_;
  device_id device_;
  stack_namer& namer_;
  kernel_id step_kernel_ = 0;
  block_trace trace_;
  std::int64_t steps_begun_ = 0;
  std::uint32_t blocks_ = 0;
  std::unordered_map<std::uint32_t, trace_event> live_;  // by row
  std::map<std::tuple<stack_id, range_id, text_id, memory_kind>, std::uint32_t> sites_;
  std::map<std::uint64_t, std::uint32_t> by_identity_;
};

}  // namespace

block_trace read_trace(const process_tables& tables, device_id device,
                       const summary_options& options) {
  return trace_reader(tables, device, options).read();
}

}  // namespace vramledger
