#include "cli/worker.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/device_request.hpp"
#include "cli/selection.hpp"
#include "common/support/files.hpp"
#include "common/support/process.hpp"
#include "report/result_json.hpp"
#include "script/devices/real_device.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

constexpr double default_timeout_seconds = 3600;

// The files in the folder that the two processes share. The case is passed as text, so that the
// worker runs what was checked even if the file has changed.
constexpr const char* case_text = "case";
constexpr const char* case_path = "path";
constexpr const char* result_file = "result";
constexpr const char* no_gpu_file = "no-gpu";
constexpr const char* broken_driver_file = "broken-driver";
constexpr const char* bad_input_file = "bad-input";

std::optional<std::string> contents_of(const fs::path& file) {
  return fs::exists(file) ? std::optional(read_file(file, limits::stored_file_bytes))
                          : std::nullopt;
}

measured_run unmeasured(const case_spec& spec, std::string fault) {
  measured_run result = spec.blank_run();
  cut_short(result, std::move(fault));
  return result;
}

std::optional<std::string> shortage_for(const case_spec& spec, const gpu_properties& gpu,
                                        const real_device& card, model_profile rules) {
  rules.resident_threads = std::int64_t{gpu.multiprocessors} * gpu.threads_per_multiprocessor;
  const auto needed = static_cast<std::int64_t>(
      predict(spec, rules).result.figures.taken_measured.or_zero(number::peak));
  const std::int64_t available =
      // The driver never hands out the last granule that it reports as free.
      card.free_bytes() - rules.granule;
  if (needed <= available) return std::nullopt;
  return fmt::format(
      "not started: it needs a predicted {} and the card has {} free beside the context, so {} is "
      "missing. "
      "Free the card, or make the case smaller; vramledger fit finds a size",
      format_bytes(needed), format_bytes(available), format_bytes(needed - available));
}

measured_run measure_on(const gpu_properties& gpu, const case_spec& spec, bool verbose,
                        const model_profile& rules) {
  try {
    const std::unique_ptr<real_device> card = open_gpu(gpu, rules.sizes());
    const std::optional<std::string> shortage = shortage_for(spec, gpu, *card, rules);
    measured_run result = shortage
                              ? unmeasured(spec, *shortage)
                              : run_script(spec, *card, visible_run(spec.name, verbose)).result;
    result.device = card->identity();
    return result;
  } catch (const device_error& error) {
    return unmeasured(
        spec,
        fmt::format("{} could not be used: {}. Check who else holds its memory, with nvidia-smi",
                    gpu.name, error.what()));
  }
}

}  // namespace

worker_outcome run_in_worker(const case_spec& spec, const options::device& device, bool verbose) {
  const temporary_folder folder;
  write_file(folder.path() / case_text, spec.source->text);
  write_file(folder.path() / case_path, spec.file());
  launch request{.command = {fs::read_symlink("/proc/self/exe"), "worker", folder.path(),
                             "--device", device.name},
                 .timeout_seconds = spec.timeout_seconds.value_or(default_timeout_seconds)};
  for (const auto& [name, value] : spec.variant)
    request.command.insert(request.command.end(), {"--set", fmt::format("{}={}", name, value)});
  for (const std::string& gpu : device.gpus)
    request.command.insert(request.command.end(), {"--gpus", gpu});
  if (verbose) request.command.emplace_back("--verbose");

  const ending end = run_process(request);
  if (!end.clean()) {
    const char* remedy = end.how == ending::cause::timed_out
                             ? "Raise the case's \"timeout\", or find what hangs with --verbose"
                             : "Run it again with --verbose to see how far it gets";
    return {.result = unmeasured(spec, fmt::format("the case {}. {}", end.describe(), remedy)),
            .interrupted = end.interrupted};
  }
  if (const auto why = contents_of(folder.path() / no_gpu_file)) return {.why_no_gpu = *why};
  if (const auto why = contents_of(folder.path() / broken_driver_file))
    return {.why_no_gpu = *why, .is_broken = true};
  if (const auto error = contents_of(folder.path() / bad_input_file)) throw input_error(*error);
  const std::string result = read_file(folder.path() / result_file, limits::stored_file_bytes);
  return {.result = parse_results(result, result_file).at(0).run, .interrupted = end.interrupted};
}

int worker_command(const options::worker& given) {
  const fs::path folder = given.folder;
  try {
    const gpu_list found = find_gpus();
    if (found.gpus.empty()) {
      write_file(folder / (found.is_broken ? broken_driver_file : no_gpu_file), found.why_empty);
      return 0;
    }
    const device_request request(given.device);
    const case_file file(
        {contents_of(folder / case_path).value(), contents_of(folder / case_text).value()});
    const measured_run run =
        measure_on(choose_gpu(found.gpus, request.gpu),
                   file.instantiate(parse_settings(given.settings)), given.verbose, request.model);
    const case_result result{run, before_checks(run)};
    write_file(folder / result_file, results_to_json({&result, 1}));
  } catch (const input_error& error) {
    write_file(folder / bad_input_file, error.what());
  }
  return 0;
}

}  // namespace vramledger
