#include "measure/collect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/base/job_position.hpp"
#include "common/base/posix.hpp"
#include "common/data/job_ranks.hpp"
#include "common/support/text.hpp"
#include "measure/blind_spots.hpp"
#include "measure/elastic.hpp"
#include "measure/explain/explain.hpp"
#include "measure/job_totals.hpp"
#include "measure/missed_pools.hpp"
#include "measure/missing_lines.hpp"
#include "measure/program_toolkit.hpp"
#include "measure/step_checks.hpp"
#include "measure/summary/trace_reading.hpp"

namespace vramledger {
namespace {

// What distinguishes an entry from the others of its case. Only what is needed for that is set.
struct entry_qualifiers {
  // "[rank=2,gpu=1]", or nothing.
  [[nodiscard]] std::string suffix() const {
    std::vector<std::string> parts;
    if (rank) parts.push_back(fmt::format("rank={}", *rank));
    if (process) parts.push_back("process=" + *process);
    if (gpu) parts.push_back(fmt::format("gpu={}", *gpu));
    return parts.empty() ? "" : "[" + join(parts, ",") + "]";
  }

  std::optional<std::int64_t> rank;
  std::optional<std::string> process;  // "python.2"
  std::optional<std::uint32_t> gpu;
};

struct entry_source {
  const process_tables* tables;
  device_id device;
  entry_qualifiers qualifiers;
};

// A name never has a pid in it, so that it is the same in every run.
std::vector<entry_source> name_entries(std::vector<const process_tables*> processes) {
  std::erase_if(processes, [](const process_tables* tables) {
    return !used_a_gpu(tables->head.facts) || tables->ledger.devices.size() == 0;
  });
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
    entry_qualifiers qualifiers;
    if (facts.rank >= 0) qualifiers.rank = facts.rank;
    if (processes_in_rank[facts.rank] > 1) {
      const std::string_view executable = facts.executable.view();
      qualifiers.process =
          fmt::format("{}.{}", stored_form_of(executable), ++started[{facts.rank, executable}]);
    }
    for (std::uint32_t device = 0; device < tables->ledger.devices.size(); ++device) {
      if (tables->ledger.devices.size() > 1) qualifiers.gpu = device;
      sources.push_back(
          {.tables = tables, .device = static_cast<device_id>(device), .qualifiers = qualifiers});
    }
  }
  return sources;
}

// Adds up the program's own memory estimate, unless the case gives one.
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
    choices.push_back({.name = stored_form_of(name.view()),
                       .bytes = static_cast<double>(bytes),
                       .is_padded = is_padded != 0});
  }
  std::ranges::sort(choices, {}, &padding_choice::name);
  return choices;
}

// A fault in any process casts doubt on the whole run, so every entry gets it.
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
              result.is_profiled
                  ? "the run was interrupted by a signal"
                  : "the run was interrupted by a signal, so the program may have stopped early "
                    "though it exited with 0. Run it again, to its end");
  }
  if (run.end.clean()) return;
  const char* remedy = result.is_profiled ? "The figures are of the run until then"
                                          : "Mend that first: a run that breaks off is not judged";
  if (run.end.how == ending::cause::timed_out) remedy = "Raise the time-out, or find what hangs";
  if (run.end.how == ending::cause::not_started) remedy = "Check the command and its folder";
  const std::optional<refusal>& own = result.figures.refused;
  cut_short(result,
            fmt::format("the program {}{}{}. {}", run.end.describe(),
                        ran_out ? ", after the GPU ran out of memory" : "",
                        own && own->bytes > 0 ? " for " + format_bytes(own->bytes) : "", remedy));
}

// How a child process died; empty if it ended well. The main process's end is in `run.end`.
std::string death_of(const process_facts& facts, const watched_run& run) {
  if (facts.has_exit_hook == 0 || !run.end.clean() || facts.pid == run.end.pid ||
      run.dismissed.contains(facts.pid))
    return "";
  if (facts.exit_status != 0) return fmt::format("exited with status {}", facts.exit_status);
  // A kill looks the same as an exec, or as an _exit in a library or under a sanitizer.
  const bool has_vanished = facts.end_time == 0 && facts.ended == 0 && run.faults.empty();
  return has_vanished ? "was killed, or left no exit status" : "";
}

// Lists the names that the entry would have in a run with one GPU, or with one process in its rank,
// so that its baseline is still found. The main process is the program, or else the first to start.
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
  const auto add_name = [&](const entry_qualifiers& fewer) {
    result.shorter_names.push_back(result.case_name + fewer.suffix());
  };
  const auto& [rank, process, gpu] = source.qualifiers;
  const bool is_main_process = process && main->tables == source.tables;
  const bool is_first_gpu = gpu == 0U;
  if (is_main_process) add_name({.rank = rank, .gpu = gpu});
  if (is_first_gpu) add_name({.rank = rank, .process = process});
  if (is_main_process && is_first_gpu) add_name({.rank = rank});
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

void add_notes_and_faults(measured_run& result, const process_tables& tables,
                          const watched_run& run, const frame_reader& frames) {
  const process_facts& facts = tables.head.facts;
  add_shortage_faults(result, tables.ledger.ran_out);
  // Python routinely ends its workers this way, and `left` is not gated for Python. The same holds
  // for a server that we stop and for a death test, whose `left` is what they held then.
  const bool may_end_abruptly = facts.runs_python != 0 || result.is_test ||
                                (result.is_server && run.dismissed.contains(facts.pid));
  if (facts.ended == 0 && !may_end_abruptly && !result.cut_short) {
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
  for (std::string& note : notes_on_frameworks(facts, result.figures))
    result.notes.push_back(std::move(note));
  for (std::string& note : notes_on_missing_lines(result.figures, frames))
    result.notes.push_back(std::move(note));
}

step_search search_for(const step_choice& choice, const std::optional<measurement>& baseline) {
  step_search search{.finds_loop = choice.choices() == 0};
  if (baseline && baseline->kernel) {
    search.stored = {baseline->kernel->name};
    if (!baseline->kernel->count_varies) search.stored->launches = baseline->steps;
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

// If the run chose another loop as its step than the baseline did, this adds the figures by the
// baseline's loop, so that the verdict does not depend on the choice.
void add_figures_by_stored_step(measured_run& result, const entry_source& source,
                                const step_kernel& stored, stack_namer stacks,
                                summary_options options) {
  const process_tables& tables = *source.tables;
  const std::optional<step_kernel>& own = result.figures.kernel;
  if (own && own->name == stored.name) return;
  options.namer = &stacks;
  // A short loop gives levels but no growth. That is enough if another loop has measured growth.
  options.steps = timeline_of_step(
      tables.ledger.clock, stored,
      result.figures.window > 0 ? short_loop::gives_levels : short_loop::gives_nothing);
  if (!options.steps) return;
  measurement figures = summarize(tables.ledger, tables.ranges, source.device, options);
  figures.paddings = result.figures.paddings;
  figures.delayed = result.figures.delayed;
  result.by_stored_step = std::make_shared<measurement>(std::move(figures));
}

measured_run entry_for(const case_spec& spec, const watched_run& run, const entry_source& source,
                       frame_reader& frames, const baseline_lookup& baseline_of) {
  const process_tables& tables = *source.tables;
  const process_facts& facts = tables.head.facts;
  const card_facts& card = facts.cards[source.device];
  measured_run result = spec.blank_run();
  result.name += source.qualifiers.suffix();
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
  const std::optional<measurement> baseline = baseline_of(result);
  const bool only_starts_up = watched.server && tables.ledger.clock.load_began == 0;
  const summary_options options{.namer = &stacks,
                                .search = search_for(watched.step, baseline),
                                .runs_python = result.runs_python,
                                .has_no_loop = watched.step.none || only_starts_up};
  result.figures = summarize(tables.ledger, tables.ranges, source.device, options);
  if (watched.is_traced) add_trace(result, source, options);
  if (result.figures.kernel && !result.figures.kernel->was_found)
    result.figures.kernel->name = stored_form_of(watched.step.kernel);
  result.figures.paddings = paddings_in(facts);
  if (facts.delayed_chunks > 0 && facts.delaying_stack < tables.stacks.stacks.size())
    result.figures.delayed = {static_cast<double>(facts.delayed_chunks),
                              stacks.site_of(facts.delaying_stack, gauge::pooled)};
  if (baseline && baseline->kernel && !watched.is_traced) {
    add_figures_by_stored_step(result, source, *baseline->kernel,
                               {tables.stacks, &frames, watched.wrappers}, options);
  }
  measure_elastic(result, watched.elastic);
  if (std::string note = note_on_suppressed(result.figures, watched.elastic); !note.empty())
    result.notes.push_back(std::move(note));
  forget_bypassed_pools(result.figures, facts);
  find_unhooked_pools(result.figures, facts, frames);
  result.blind_pools = blind_pools_in(result.figures, facts, watched);
  take_counted(tables, source.device, result.asked);
  add_run_faults(result, run);
  result.explained = explain_run({.state = tables.ledger,
                                  .ranges = tables.ranges,
                                  .device = source.device,
                                  .namer = &stacks,
                                  .step_row = timeline_of(tables.ledger.clock, options.search).row},
                                 result);
  return result;
}

// A file or a port that was left by an earlier run may have sent the load to another server.
void require_load(std::vector<measured_run>& results, const watched_run& run) {
  const auto has_served = [](const process_tables* tables) {
    const clock_state& clock = tables->ledger.clock;
    return clock.load_began > 0 && clock.calls() >= clock.load_began;
  };
  if (results.front().cut_short || std::ranges::any_of(run.processes, has_served)) return;
  for (measured_run& result : results) {
    cut_short(result,
              "the server launched and allocated nothing during the load. Check that the load "
              "reaches this server, and that --ready does not pass before it has started");
  }
}

struct rank_in_job {
  std::int64_t rank = 0;
  std::int64_t ranks = 0;
  std::int64_t least_ranks = 0;
};

// The entry of a rank in which no process created a context.
measured_run entry_without_gpu(const case_spec& spec, const watched_run& run,
                               const rank_in_job& own) {
  measured_run result = spec.blank_run();
  result.name += entry_qualifiers{.rank = own.rank}.suffix();
  result.rank = own.rank;
  result.processes.ranks = own.ranks;
  result.least_ranks = own.least_ranks;
  result.job = stored_form_of(run.own_job.value_or(""));
  result.device.profile = no_gpu_profile;
  add_run_faults(result, run);
  return result;
}

// When we run outside the job's launcher, a rank without a GPU leaves no ledger file. So only the
// ranks that are expected to use none get an entry.
void add_ranks_without_gpu(std::vector<measured_run>& results, const case_spec& spec,
                           const watched_run& run) {
  std::set<std::int64_t> missing = run.ranks_without_gpu;
  std::int64_t ranks = 0;
  for (const measured_run& result : results) {
    missing.erase(result.rank.value_or(-1));
    ranks = std::max(ranks, result.processes.ranks);
  }
  if (!results.back().rank) return;
  for (const std::int64_t rank : missing) {
    if (ranks == 0 || rank < ranks)
      results.push_back(entry_without_gpu(spec, run, {.rank = rank, .ranks = ranks}));
  }
}

measured_run unmeasured_entry(const case_spec& spec, const watched_run& run) {
  if (const std::optional<job_position> own = position_in_job(); own && !spec.watched->is_traced)
    return entry_without_gpu(
        spec, run, {.rank = own->rank, .ranks = own->size, .least_ranks = own->least_size});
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
                                          const baseline_lookup& baseline_of,
                                          frame_reader& frames) {
  const std::vector<entry_source> sources =
      name_entries({run.processes.begin(), run.processes.end()});
  if (sources.empty()) return {unmeasured_entry(spec, run)};

  for (process_tables* tables : run.processes) lose_inlined_pools(*tables, frames);
  std::vector<measured_run> results;
  std::vector<const process_facts*> processes;
  std::map<std::optional<std::int64_t>, std::vector<std::string>> names;
  // A helper process needs no steps, as long as some process of its rank has them.
  std::map<std::optional<std::int64_t>, bool> rank_has_steps;
  for (const entry_source& source : sources) {
    measured_run& result = results.emplace_back(entry_for(spec, run, source, frames, baseline_of));
    add_notes_and_faults(result, *source.tables, run, frames);
    add_shorter_names(result, source, sources, *spec.watched);
    result.death = death_of(source.tables->head.facts, run);
    processes.push_back(&source.tables->head.facts);
    names[result.rank].push_back(result.name.substr(spec.name.size()));
    rank_has_steps[result.rank] |= result.figures.steps > 0;
  }
  for (std::size_t entry = 0; entry < results.size(); ++entry) {
    measured_run& result = results[entry];
    const bool must_step = result.figures.steps > 0 || !rank_has_steps[result.rank];
    check_steps(result, *spec.watched, sources[entry].tables->ledger.clock, must_step);
  }
  for (measured_run& result : results) {
    if (names[result.rank].size() > 1) result.processes.names = names[result.rank];
    std::ranges::sort(result.processes.names);
  }
  require_elastic(results, spec.watched->elastic);
  if (spec.watched->server) require_load(results, run);
  add_card_totals(results, processes);
  if (!run.own_job) {
    add_ranks_without_gpu(results, spec, run);
    require_all_ranks(results);
  }
  for (measured_run& result : results) result.job = stored_form_of(run.own_job.value_or(""));
  return results;
}

}  // namespace vramledger
