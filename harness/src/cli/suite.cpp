#include "cli/suite.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "cli/outputs.hpp"
#include "cli/worker.hpp"
#include "common/base/job_position.hpp"
#include "common/data/job_ranks.hpp"
#include "measure/launch/invocation.hpp"
#include "measure/launch/program_run.hpp"
#include "measure/merged_runs.hpp"
#include "predict/fit/size_limits.hpp"
#include "predict/recording/recipe_run.hpp"
#include "predict/recording/stale_check.hpp"
#include "script/devices/model_device.hpp"

namespace vramledger {

suite::suite(std::vector<case_spec> cases, const options::measuring& given, program_runs programs,
             const console& out)
    : cases_(std::move(cases)),
      given_(given),
      programs_(programs),
      out_(out),
      request_(given.device),
      store_(given.baselines.folder) {
  if (const auto why = on_model() || programs.runs_without_gpu ? std::nullopt : why_no_driver())
    note_missing_gpu({.why_empty = *why});
  dry_runs_are_final_ = on_model();
  for (const case_spec& spec : cases_) {
    check_baselines(spec);
    // A program that will not run may well lack its inputs.
    const bool will_be_watched = spec.watched && !on_model();
    invocations_.push_back(
        will_be_watched
            ? invocation_of(*spec.watched,
                            std::filesystem::absolute(given.baselines.folder).parent_path())
            : invocation{});
    script_run& dry_run = dry_runs_.emplace_back();
    if (!spec.watched) dry_run = on_model() ? run_on_model(spec) : predict(spec, request_.model);
    sizings_.push_back(measure_sizing(spec));
  }
}

// With --device auto, the model stands in on a machine that has no GPU. It must not hide a broken
// driver, or a missing GPU under --strict.
void suite::note_missing_gpu(const gpu_list& found) {
  why_no_gpu_ = found.why_empty;
  if (request_.wanted == device_request::kind::automatic && !found.is_broken && !given_.strict)
    request_.wanted = device_request::kind::model;
}

// Throws for a damaged baseline. We do not know yet which GPU will run the case, so this reads the
// baselines of all.
void suite::check_baselines(const case_spec& spec) const {
  std::vector<std::string> profiles{std::string(model_profile_prefix) + request_.model.name};
  if (!on_model() && !spec.recorded) profiles = store_.profiles();
  std::erase(profiles, no_gpu_profile);
  if (spec.watched)
    std::erase_if(profiles,
                  [](const std::string& name) { return name.starts_with(model_profile_prefix); });
  if (profiles.empty()) profiles.emplace_back("none");
  measured_run probe = spec.blank_run();
  for (const std::string& profile : profiles) {
    probe.device.profile = profile;
    static_cast<void>(store_.load_for(probe));
  }
}

script_run suite::run_on_model(const case_spec& spec) const {
  const script_options visible = visible_run(spec.name, given_.outputs.verbose);
  // A recorded case may be meant for a larger card than the model's, so only its budget limits it.
  if (spec.recorded) return predict(spec, request_.model, visible);
  model_device model(request_.model, model_device::capacity::enforced);
  return run_script(spec, model, visible);
}

measured_run suite::without_gpu(const case_spec& spec) const {
  measured_run result = spec.blank_run();
  if (on_model()) {
    result.device = model_device(request_.model, model_device::capacity::enforced).identity();
    result.skipped = skip_reason::no_gpu;
  } else {
    cut_short(
        result,
        fmt::format("there is no GPU for --device {}: {}. Run it on a GPU, or use --device model",
                    given_.device.name, *why_no_gpu_));
  }
  return result;
}

measured_run suite::measure_script(const case_spec& spec, script_run& dry_run) {
  if (dry_run.used_managed && !given_.allow_managed) look_for_gpu();
  if (!on_model() && !why_no_gpu_ && dry_run.used_managed && !given_.allow_managed) {
    measured_run result = run_on_model(spec).result;
    result.notes.push_back(
        fmt::format("judged on the model: {}", explain(skip_reason::managed_memory)));
    return result;
  }
  if (!on_model() && !why_no_gpu_) {
    // A dry run that timed out has not seen the whole script, managed memory included.
    if (dry_run.result.cut_short) return std::move(dry_run.result);
    worker_outcome outcome = run_in_worker(spec, given_.device, given_.outputs.verbose);
    interrupted_ = outcome.interrupted;
    if (outcome.result) return *std::move(outcome.result);
    note_missing_gpu({.why_empty = outcome.why_no_gpu, .is_broken = outcome.is_broken});
  }
  if (!on_model()) return without_gpu(spec);
  return dry_runs_are_final_ ? std::move(dry_run.result) : run_on_model(spec).result;
}

// The variants of a sweep share one program, which runs once.
const suite::program_check& suite::check_program_of(const case_spec& spec) {
  const auto [known, is_new] = program_checks_.try_emplace(spec.source.get());
  program_check& check = known->second;
  if (!is_new) return check;
  const param_values& size = spec.recorded->sizes.back();
  const recipe_outcome outcome =
      run_recipe(spec.recorded->made_by, size, {request_.visible_gpus(), request_.model.sizes()},
                 given_.outputs.verbose);
  interrupted_ = outcome.interrupted;
  check.device = outcome.measured.device;
  for (const std::string& fault : outcome.measured.faults)
    check.faults.push_back("the case could not be compared with its program: " + fault);
  if (check.faults.empty())
    check.stale = staleness_of(case_file(*spec.source), {size, outcome.measured});
  if (!check.faults.empty() && !outcome.printed.empty())
    check.faults.push_back("its last output was: " + join(outcome.printed, " | "));
  return check;
}

// A recorded case may have production sizes, so its script always runs on the model. A GPU only
// checks that its program still matches.
measured_run suite::measure_recorded(const case_spec& spec, script_run& dry_run) {
  look_for_gpu();
  if (why_no_gpu_ && !on_model()) return without_gpu(spec);
  measured_run result = std::move(dry_run.result);
  if (on_model()) {
    result.notes.emplace_back(
        "whether the program still matches the case is checked only on a GPU");
    return result;
  }
  const program_check& check = check_program_of(spec);
  announce(check.device);
  result.stale = check.stale;
  for (const std::string& fault : check.faults) add_fault(result, fault);
  if (!check.stale && check.faults.empty()) {
    const param_values& size = spec.recorded->sizes.back();
    result.notes.push_back(fmt::format("the program matches the case{} on {}",
                                       size.empty() ? "" : " at " + describe(size),
                                       check.device.name));
  }
  return result;
}

void suite::look_for_gpu() {
  if (on_model() || why_no_gpu_) return;
  if (const gpu_list found = find_gpus(); found.gpus.empty()) note_missing_gpu(found);
}

// If the launcher does not give the job's size, the stored baselines show which ranks to expect.
void suite::expect_stored_ranks(const case_spec& spec, std::vector<measured_run>& entries) const {
  const measured_run& first = entries.front();
  if (!first.rank || first.processes.ranks > 0) return;
  std::int64_t stored = 0;
  for (const std::string_view profile : {std::string_view(first.device.profile), no_gpu_profile}) {
    const auto& ranks = store_.ranks_of(profile, spec.name);
    if (!ranks.empty()) stored = std::max(stored, ranks.rbegin()->first + 1);
  }
  for (measured_run& entry : entries) entry.least_ranks = std::max(entry.least_ranks, stored);
  if (!position_in_job()) require_all_ranks(entries);
}

std::vector<measured_run> suite::measure_program(const case_spec& spec, const invocation& how) {
  if (!programs_.runs_without_gpu) look_for_gpu();
  if (on_model() || why_no_gpu_) return {without_gpu(spec)};
  watched_devices devices{.visible = request_.visible_gpus(),
                          .sizes = request_.model.sizes(),
                          .ranks_without_gpu = given_.ranks_without_gpu};
  if (!position_in_job()) {
    for (const auto& [rank, file] :
         store_.ranks_of(no_gpu_profile, owner_of_baselines(spec.asked, spec.name)))
      devices.ranks_without_gpu.insert(rank);
  }
  const auto stored_figures = [this](const measured_run& entry) {
    return store_.figures_for(entry);
  };
  std::vector<std::vector<measured_run>> runs;
  std::error_code unknown;
  const off_t start_of_input = lseek(STDIN_FILENO, 0, SEEK_CUR);
  const bool has_piped_input = std::filesystem::is_fifo("/dev/stdin", unknown);
  while (std::ssize(runs) < programs_.runs && !interrupted_) {
    if (!runs.empty() && start_of_input >= 0) lseek(STDIN_FILENO, start_of_input, SEEK_SET);
    watch_outcome outcome = watch_program(spec, devices, stored_figures);
    for (measured_run& entry : outcome.results) {
      entry.given = how;
      if (entry.cut_short && !runs.empty() && has_piped_input)
        entry.faults.front() +=
            ". If it reads standard input, only the first run had that: give it a file with <, and "
            "no pipe";
      if (!outcome.doubt.empty())
        (given_.strict ? entry.faults : entry.notes).push_back(outcome.doubt);
    }
    expect_stored_ranks(spec, outcome.results);
    interrupted_ = outcome.end.interrupted;
    runs.push_back(std::move(outcome.results));
  }
  return runs.size() == 1 ? std::move(runs[0]) : merge_runs(runs);
}

void suite::announce(const device_identity& device) {
  if (std::exchange(announced_, true)) return;
  if (on_model()) {
    out_.line(fmt::format("device: model of {}; measured is predicted{}", request_.model.card,
                          why_no_gpu_ ? " (" + *why_no_gpu_ + ")" : ""));
  } else {
    out_.line(device.uuid.empty() ? "device: cuda"
                                  : fmt::format("device: cuda, {} ({})", device.name, device.uuid));
  }
}

void suite::measure(const std::function<void(std::vector<measured_run>)>& take) {
  mark_result_as_unfinished(given_.outputs);
  for (std::size_t index = 0; index < cases_.size(); ++index) {
    const case_spec& spec = cases_[index];
    std::vector<measured_run> results;
    if (interrupted_) {
      results.push_back(spec.blank_run());
      cut_short(results[0], "not run, because the command was interrupted. Run it again");
    } else if (spec.watched) {
      results = measure_program(spec, invocations_[index]);
    } else {
      results.push_back(spec.recorded ? measure_recorded(spec, dry_runs_[index])
                                      : measure_script(spec, dry_runs_[index]));
      results.back().sizes = sizings_[index];
    }
    if (on_model() || !results.front().device.predicted || spec.recorded)
      announce(results.front().device);
    take(std::move(results));
  }
}

}  // namespace vramledger
