#include "measure/collect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/base/job_position.hpp"
#include "common/base/posix.hpp"
#include "common/data/job_ranks.hpp"
#include "common/support/text.hpp"
#include "measure/blind_spots.hpp"
#include "measure/job_totals.hpp"
#include "measure/missing_lines.hpp"
#include "measure/programs_toolkit.hpp"
#include "measure/step_remarks.hpp"
#include "measure/summary/trace_reading.hpp"

namespace vramledger {
namespace {

struct entry_source {
  const process_tables* tables;
  device_id device;
  std::vector<std::string> qualifiers;
};

bool used_a_gpu(const process_tables& tables) {
  const process_facts& facts = tables.head.facts;
  return facts.started_driver != 0 && tables.ledger.devices.size() > 0 &&
         !facts.cards[0].name.view().empty();
}

// Names say only what tells entries apart, and never hold a pid, so that they repeat between runs.
std::vector<entry_source> name_entries(std::vector<const process_tables*> processes) {
  std::erase_if(processes, [](const process_tables* tables) { return !used_a_gpu(*tables); });
  std::ranges::sort(processes, {}, [](const process_tables* tables) {
    const process_facts& facts = tables->head.facts;
    return std::tuple(facts.rank, facts.start_ticks, facts.pid);
  });
  std::map<std::int64_t, int> processes_in_rank;
  for (const process_tables* tables : processes) ++processes_in_rank[tables->head.facts.rank];

  std::vector<entry_source> sources;
  std::map<std::pair<std::int64_t, std::string_view>, int> started;
  for (const process_tables* tables : processes) {
    const process_facts& facts = tables->head.facts;
    std::vector<std::string> qualifiers;
    if (facts.rank >= 0) qualifiers.push_back(fmt::format("rank={}", facts.rank));
    if (processes_in_rank[facts.rank] > 1) {
      const std::string_view executable = facts.executable.view();
      qualifiers.push_back(fmt::format("process={}.{}", stored_form_of(executable),
                                       ++started[{facts.rank, executable}]));
    }
    for (std::uint32_t device = 0; device < tables->ledger.devices.size(); ++device) {
      sources.push_back({tables, static_cast<device_id>(device), qualifiers});
      if (tables->ledger.devices.size() > 1)
        sources.back().qualifiers.push_back(fmt::format("gpu={}", device));
    }
  }
  return sources;
}

void take_counted(const process_tables& tables, device_id device, rules& asked) {
  if (asked.counted) return;
  for (const counted_term& term : tables.ledger.terms.rows()) {
    if (term.device != device) continue;
    asked.counted_terms[stored_form_of(tables.ledger.texts[term.name])] =
        static_cast<double>(term.bytes);
    asked.counted = asked.counted.value_or(0) + static_cast<double>(term.bytes);
  }
}

std::vector<padding_choice> paddings_in(const process_facts& facts) {
  std::vector<padding_choice> choices;
  for (const auto& [name, bytes, is_padded] : facts.paddings) {
    if (name.view().empty()) break;
    choices.push_back({stored_form_of(name.view()), static_cast<double>(bytes), is_padded != 0});
  }
  std::ranges::sort(choices, {}, &padding_choice::name);
  return choices;
}

// What happened to any process of the run leaves the whole run in doubt.
void add_run_faults(measured_run& result, const watched_run& run) {
  for (const std::string& fault : run.faults) cut_short(result, fault);
  bool ran_out = false;
  for (const process_tables* tables : run.processes) {
    const process_facts& facts = tables->head.facts;
    ran_out = ran_out || tables->ledger.refused.happened != 0;
    if (!facts.failure.view().empty()) cut_short(result, stored_form_of(facts.failure.view()));
  }
  if (run.end.interrupted && run.end.clean()) {
    cut_short(result,
              "the run was interrupted by a signal, so the program may have stopped early "
              "though it exited with 0. Run it again, to its end");
  }
  if (run.end.clean()) return;
  const char* remedy = "Mend that first: a run that breaks off is not judged";
  if (run.end.how == ending::cause::timed_out) remedy = "Raise the time-out, or find what hangs";
  if (run.end.how == ending::cause::not_started) remedy = "Check the command and its folder";
  const std::optional<refusal>& own = result.figures.refused;
  cut_short(result,
            fmt::format("the program {}{}{}. {}", run.end.describe(),
                        ran_out ? ", after the GPU ran out of memory" : "",
                        own && own->bytes > 0 ? " for " + format_bytes(own->bytes) : "", remedy));
}

// Empty if it ended well. The program's own end is the run's, which we saw ourselves.
std::string death_of(const process_facts& facts, const watched_run& run) {
  if (facts.has_exit_hook == 0 || !run.end.clean() || facts.pid == run.end.pid ||
      run.dismissed.contains(fmt::format("dismissed-{}", facts.pid)))
    return "";
  if (facts.exit_status != 0) return fmt::format("exited with status {}", facts.exit_status);
  // An exec, or an _exit in a library or under a sanitizer, looks the same.
  const bool has_vanished = facts.end_time == 0 && facts.ended == 0 && run.faults.empty();
  return has_vanished ? "was killed, or left no exit status" : "";
}

// "[rank=2,gpu=1]", or nothing.
std::string suffix_of(const std::vector<std::string>& qualifiers) {
  return qualifiers.empty() ? "" : "[" + join(qualifiers, ",") + "]";
}

// The program itself, or else the process that started first, had the name of its rank to itself.
void add_shorter_names(measured_run& result, const entry_source& source,
                       const std::vector<entry_source>& all, const program& watched) {
  const auto is_the_program = [&](const entry_source& each) {
    return each.tables->head.facts.executable.view() == base_name(watched.command.front());
  };
  const entry_source* main = nullptr;
  for (const entry_source& each : all) {
    const bool is_of_the_rank = each.tables->head.facts.rank == source.tables->head.facts.rank;
    if (is_of_the_rank && (main == nullptr || (is_the_program(each) && !is_the_program(*main))))
      main = &each;
  }
  std::vector<std::string> qualifiers = source.qualifiers;
  const auto add_without = [&](std::vector<std::string>& kept, std::string_view start) {
    if (std::erase_if(kept, [&](const std::string& each) { return each.starts_with(start); }) > 0)
      result.shorter_names.push_back(result.case_name + suffix_of(kept));
  };
  if (std::vector<std::string> kept = qualifiers; main->tables == source.tables)
    add_without(kept, "process=");
  add_without(qualifiers, "gpu=0");
  if (main->tables == source.tables && qualifiers != source.qualifiers)
    add_without(qualifiers, "process=");
}

void note_families(measured_run& result, const range_table& ranges) {
  std::set<std::string> families;
  for (const range_node& node : ranges.nodes.rows()) {
    if (node.family != no_text) families.insert(quote(ranges.names[node.family]));
  }
  if (families.empty()) return;
  const std::vector<std::string> names(families.begin(), families.end());
  result.notes.push_back("ranges whose names differ only by a counter count as one: " +
                         short_list(names, 3));
}

void add_process_remarks(measured_run& result, const process_tables& tables,
                         const frame_reader& frames) {
  const process_facts& facts = tables.head.facts;
  add_shortage_faults(result, tables.ledger.ran_out);
  // Python ends its workers so as a matter of course, and what it leaves is not gated.
  if (facts.ended == 0 && facts.runs_python == 0 && !result.cut_short) {
    result.faults.push_back(
        fmt::format("{} ended without its exit handlers (by _exit, exec or a signal), so its last "
                    "figures are not known. Let it return from main or call exit",
                    quote(facts.executable.view())));
  }
  if (tables.ranges.ran_out != 0 && tables.ledger.ran_out.of_ranges == 0) {
    result.notes.emplace_back(
        "the ranges passed their limit, so later ones are not shown; none of those held a gated "
        "block");
  }
  note_families(result, tables.ranges);
  if (std::string note = note_on_suppressed(result.figures); !note.empty())
    result.notes.push_back(std::move(note));
  if (!facts.pooling_runtime.view().empty() && !result.figures[gauge::pooled].known()) {
    result.notes.push_back(
        fmt::format("warning: {} keeps a pool of its own, and leaks inside it show late; report "
                    "its blocks with vramledger_pool_alloc",
                    facts.pooling_runtime.view()));
  }
  for (std::string& note : notes_on_frameworks(facts, result.figures))
    result.notes.push_back(std::move(note));
  for (std::string& note : notes_on_missing_lines(result.figures, frames))
    result.notes.push_back(std::move(note));
}

step_search search_for(const step_wish& wish, const std::optional<measurement>& before) {
  step_search search{.finds_loop = wish.choices() == 0};
  if (before && before->kernel) {
    search.remembered = {before->kernel->name};
    if (!before->kernel->count_varies) search.remembered->launches = before->steps;
  }
  return search;
}

void add_trace(measured_run& result, const entry_source& source, const summary_options& options) {
  if (source.tables->trace.ran_out != 0) {
    return cut_short(result, fmt::format("its trace passed the limit of {} events. Run fewer steps",
                                         limits::trace_events));
  }
  result.trace = std::make_shared<block_trace>(read_trace(*source.tables, source.device, options));
}

// So that no verdict hangs on which of its loops a run takes for the step.
void add_figures_by_stored_step(measured_run& result, const entry_source& source,
                                const step_kernel& stored, stack_namer stacks,
                                summary_options options) {
  const process_tables& tables = *source.tables;
  const std::optional<step_kernel>& own = result.figures.kernel;
  if (own && own->name == stored.name) return;
  options.namer = &stacks;
  // A brief loop gives only levels, which is enough if another shows that the run is long enough.
  options.steps = timeline_of_step(tables.ledger.clock, stored, result.figures.window > 0);
  if (!options.steps) return;
  measurement figures = summarize(tables.ledger, tables.ranges, source.device, options);
  figures.paddings = result.figures.paddings;
  figures.delayed = result.figures.delayed;
  result.by_stored_step = std::make_shared<measurement>(std::move(figures));
}

measured_run entry_for(const case_spec& spec, const entry_source& source, frame_reader& frames,
                       const earlier_figures& earlier) {
  const process_tables& tables = *source.tables;
  const process_facts& facts = tables.head.facts;
  const card_facts& card = facts.cards[source.device];
  measured_run result = spec.blank_run();
  result.name += suffix_of(source.qualifiers);
  if (facts.rank >= 0) result.rank = facts.rank;
  result.processes.ranks = facts.ranks;
  result.least_ranks = facts.least_ranks;
  result.device = identity_of_card(
      card.name.view(), card.uuid.view(), card.capacity,
      software_of(std::string(facts.driver.view()),
                  toolkit_of(std::string(facts.runtime_file.view())), facts.loads_eagerly != 0));
  result.runs_python = facts.runs_python != 0;
  const program& watched = *spec.watched;
  stack_namer stacks(tables.stacks, &frames, watched.wrappers);
  const std::optional<measurement> before = earlier(result);
  const summary_options options{.namer = &stacks,
                                .search = search_for(watched.step, before),
                                .runs_python = result.runs_python,
                                .has_no_loop = watched.step.none};
  result.figures = summarize(tables.ledger, tables.ranges, source.device, options);
  if (watched.is_traced) add_trace(result, source, options);
  if (result.figures.kernel && !result.figures.kernel->was_found)
    result.figures.kernel->name = stored_form_of(watched.step.kernel);
  result.figures.paddings = paddings_in(facts);
  if (facts.delayed_chunks > 0 && facts.delaying_stack < tables.stacks.stacks.size())
    result.figures.delayed = {static_cast<double>(facts.delayed_chunks),
                              stacks.site_of(facts.delaying_stack, gauge::pooled)};
  if (before && before->kernel && !watched.is_traced) {
    add_figures_by_stored_step(result, source, *before->kernel,
                               {tables.stacks, &frames, watched.wrappers}, options);
  }
  forget_bypassed_pools(result.figures, facts);
  result.blind_pools = blind_pools_in(result.figures, watched);
  take_counted(tables, source.device, result.asked);
  return result;
}

// Of a rank in which no process made a context.
measured_run entry_without_gpu(const case_spec& spec, const watched_run& run, std::int64_t rank,
                               std::int64_t ranks, std::int64_t least_ranks) {
  measured_run result = spec.blank_run();
  result.name += fmt::format("[rank={}]", rank);
  result.rank = rank;
  result.processes.ranks = ranks;
  result.least_ranks = least_ranks;
  result.job = stored_form_of(run.own_job.value_or(""));
  result.device.profile = no_gpu_profile;
  add_run_faults(result, run);
  return result;
}

// From outside the launcher such a rank leaves no trace, so only those that are expected get one.
void add_ranks_without_gpu(std::vector<measured_run>& results, const case_spec& spec,
                           const watched_run& run) {
  std::set<std::int64_t> unseen = run.ranks_without_gpu;
  std::int64_t ranks = 0;
  for (const measured_run& result : results) {
    unseen.erase(result.rank.value_or(-1));
    ranks = std::max(ranks, result.processes.ranks);
  }
  if (!results.back().rank) return;
  for (const std::int64_t rank : unseen) {
    if (ranks == 0 || rank < ranks) results.push_back(entry_without_gpu(spec, run, rank, ranks, 0));
  }
}

measured_run unmeasured(const case_spec& spec, const watched_run& run) {
  if (const std::optional<job_position> own = position_in_job(); own && !spec.watched->is_traced)
    return entry_without_gpu(spec, run, own->rank, own->size, own->least_size);
  measured_run result = spec.blank_run();
  const auto busiest = std::ranges::max_element(
      run.processes, {}, [](const process_tables* tables) { return tables->ranges.nodes.size(); });
  if (busiest != run.processes.end())
    result.figures = summarize((*busiest)->ledger, (*busiest)->ranges, std::nullopt);
  add_run_faults(result, run);
  if (!result.cut_short) {
    cut_short(result,
              "the watcher never attached to CUDA: no process made a context. Check that there is "
              "a GPU, that the program uses it, "
              "and that no wrapper clears CUDA_INJECTION64_PATH");
  }
  if (const std::string candidates = ranges_like_steps(result.figures);
      result.figures.steps == 0 && !candidates.empty()) {
    result.notes.push_back("these look like steps: " + candidates);
  }
  return result;
}

}  // namespace

std::vector<measured_run> collect_results(const case_spec& spec, const watched_run& run,
                                          const earlier_figures& earlier) {
  const std::vector<entry_source> sources = name_entries(run.processes);
  if (sources.empty()) return {unmeasured(spec, run)};

  frame_reader frames;
  std::vector<measured_run> results;
  std::vector<const process_facts*> processes;
  std::map<std::optional<std::int64_t>, std::vector<std::string>> names;
  // A helper process need not step, as long as some process of its rank does.
  std::map<std::optional<std::int64_t>, bool> rank_steps;
  for (const entry_source& source : sources) {
    measured_run& result = results.emplace_back(entry_for(spec, source, frames, earlier));
    add_run_faults(result, run);
    add_process_remarks(result, *source.tables, frames);
    add_shorter_names(result, source, sources, *spec.watched);
    result.death = death_of(source.tables->head.facts, run);
    processes.push_back(&source.tables->head.facts);
    names[result.rank].push_back(result.name.substr(spec.name.size()));
    rank_steps[result.rank] |= result.figures.steps > 0;
  }
  for (std::size_t entry = 0; entry < results.size(); ++entry) {
    measured_run& result = results[entry];
    remark_on_steps(result, *spec.watched, sources[entry].tables->ledger.clock,
                    result.figures.steps > 0 || !rank_steps[result.rank]);
  }
  for (measured_run& result : results) {
    if (names[result.rank].size() > 1) result.processes.names = names[result.rank];
    std::ranges::sort(result.processes.names);
  }
  add_card_totals(results, processes);
  if (!run.own_job) {
    add_ranks_without_gpu(results, spec, run);
    require_all_ranks(results);
  }
  for (measured_run& result : results) result.job = stored_form_of(run.own_job.value_or(""));
  return results;
}

}  // namespace vramledger
