// The list, devices and calibrate commands.

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/ctest_resources.hpp"
#include "cli/device_request.hpp"
#include "cli/outputs.hpp"
#include "cli/selection.hpp"
#include "common/nvml/nvml.hpp"
#include "common/support/json_optional.hpp"
#include "script/devices/real_device.hpp"

namespace vramledger {
namespace {

json gpu_to_json(const gpu_properties& gpu) {
  return {{"ordinal", gpu.ordinal},
          {"name", gpu.name},
          {"uuid", gpu.uuid},
          {"profile", profile_of_card(gpu.name)},
          {"compute_capability", fmt::format("{}.{}", gpu.major, gpu.minor)},
          {"memory", gpu.memory},
          {"free_memory", value_or_null(gpu.free_memory)},
          {"clock_khz", gpu.clock_khz},
          {"multiprocessors", gpu.multiprocessors},
          {"cores", value_or_null(gpu.cores())},
          {"gflops", value_or_null(gpu.gflops())},
          {"constant_memory", gpu.constant_memory},
          {"shared_memory_per_block", gpu.shared_memory_per_block},
          {"registers_per_block", gpu.registers_per_block}};
}

void print_gpu(const gpu_properties& gpu) {
  const console out(stdout);
  out.line(fmt::format("{}: {}  {}", gpu.ordinal, gpu.name, gpu.uuid));
  out.line(fmt::format(
      "   compute capability {}.{}, {} SMs at {} MHz, {}", gpu.major, gpu.minor,
      gpu.multiprocessors, gpu.clock_khz / 1000,
      gpu.cores() ? fmt::format("{} cores, {:.0f} GFLOPS (FP32)", *gpu.cores(), *gpu.gflops())
                  : "cores and GFLOPS unknown"));
  out.line(fmt::format(
      "   memory {}{}", format_bytes(gpu.memory),
      gpu.free_memory
          ? fmt::format(", {} free ({} bytes)", format_bytes(*gpu.free_memory), *gpu.free_memory)
          : ""));
  out.line(fmt::format("   constant memory {}; a block has {} of shared memory and {} registers",
                       format_bytes(std::int64_t{gpu.constant_memory}),
                       format_bytes(std::int64_t{gpu.shared_memory_per_block}),
                       gpu.registers_per_block));
}

std::int64_t slots_of(const gpu_properties& gpu) {
  // A card's slots are its free memory, less 5% of all its memory, which is left for other
  // processes.
  return std::max<std::int64_t>(
      1, (gpu.free_memory.value_or(gpu.memory) - gpu.memory / 20) / ctest_slot_bytes);
}

}  // namespace

gpu_list find_gpus_and_free_memory() {
  gpu_list found = find_gpus();
  for (gpu_properties& gpu : found.gpus) {
    const auto card = nvml_card::open(gpu.uuid);
    if (const auto memory = card ? card->whole_card() : std::nullopt)
      gpu.free_memory = memory->free;
  }
  return found;
}

std::string ctest_resource_file(const std::vector<gpu_properties>& gpus) {
  json entries = json::array();
  for (const gpu_properties& gpu : gpus)
    entries.push_back({{"id", ctest_id_of(gpu)}, {"slots", slots_of(gpu)}});
  return dump_json(
      {{"version", {{"major", 1}, {"minor", 0}}}, {"local", json::array({{{"gpus", entries}}})}});
}

int list_command(const options::list& given) {
  check_output("--json", given.json.value_or(""));
  json entries = json::array();
  std::string lines;
  for (const case_spec& spec : select_cases(given.selection)) {
    entries.push_back({{"name", spec.name},
                       {"file", spec.file()},
                       {"description", spec.description},
                       {"program", spec.watched.has_value()},
                       {"expect", spec.asked.expected.has_value()}});
    lines += printable(given.verbose
                           ? fmt::format("{:<32}  {}  {}", spec.name, spec.file(), spec.description)
                           : spec.name) +
             "\n";
  }
  write_or_print(
      given.json.value_or(""),
      given.json ? dump_json({{"version", first_format_version}, {"cases", entries}}) : lines);
  return 0;
}

int devices_command(const options::devices& given) {
  check_output("--json", given.json.value_or(""));
  check_output("--ctest-resources", given.ctest_resources);
  const gpu_list found = find_gpus_and_free_memory();
  if (!given.ctest_resources.empty()) {
    write_or_print(given.ctest_resources, ctest_resource_file(found.gpus));
    if (is_standard_output(given.ctest_resources)) return 0;
  }
  if (given.json) {
    json root = {{"version", first_format_version},
                 {"devices", json::array()},
                 {"reason", found.gpus.empty() ? json(found.why_empty) : json()}};
    for (const gpu_properties& gpu : found.gpus) root["devices"].push_back(gpu_to_json(gpu));
    write_or_print(*given.json, dump_json(root));
    return 0;
  }
  if (found.gpus.empty()) console(stdout).line("no GPU: " + found.why_empty);
  for (const gpu_properties& gpu : found.gpus) print_gpu(gpu);
  return 0;
}

int calibrate_command(const options::calibrate& given) {
  check_output("--output", given.output);
  const device_request request(given.device);
  if (request.wanted == device_request::kind::model)
    throw input_error("--device " + given.device.name, "calibrate measures a real card",
                      "Use cuda or cuda:N");
  const gpu_list found = find_gpus();
  if (found.gpus.empty()) throw device_error("there is no GPU to calibrate: " + found.why_empty);
  model_profile profile = calibrate(choose_gpu(found.gpus, request.gpu));
  if (!given.name.empty()) profile.name = given.name;
  write_or_print(given.output, text_of(profile));
  return 0;
}

}  // namespace vramledger
