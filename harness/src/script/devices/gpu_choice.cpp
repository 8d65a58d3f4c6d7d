#include "script/devices/gpu_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "common/base/job_position.hpp"
#include "common/support/error.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

const gpu_properties& find_gpu(std::span<const gpu_properties> gpus, const std::string& id,
                               const std::string& source) {
  std::vector<std::string> present;
  for (const gpu_properties& gpu : gpus) {
    const std::string ordinal = std::to_string(gpu.ordinal);
    for (const std::string& name :
         {ordinal, gpu.uuid, ctest_id_of(gpu), "gpu_" + ordinal, "gpu" + ordinal}) {
      if (name == id) return gpu;
    }
    present.push_back(fmt::format("{} ({})", gpu.ordinal, gpu.uuid));
  }
  throw input_error(source, "there is no GPU " + quote(id), "Use one of: " + join(present, ", "));
}

}  // namespace

std::string ctest_group_variable(std::size_t group) {
  return fmt::format("CTEST_RESOURCE_GROUP_{}_GPUS", group);
}

bool ctest_gave_a_gpu() {
  return environment(ctest_group_variable(0).c_str()).starts_with("id:");
}

std::vector<const gpu_properties*> gpus_from_ctest(std::span<const gpu_properties> gpus) {
  std::vector<const gpu_properties*> given;
  for (;;) {
    const std::string variable = ctest_group_variable(given.size());
    std::string_view group = environment(variable.c_str());  // id:X,slots:N
    if (!group.starts_with("id:")) return given;
    group.remove_prefix(3);
    given.push_back(&find_gpu(gpus, std::string(group.substr(0, group.find(','))), variable));
  }
}

std::string ctest_id_of(const gpu_properties& gpu) {
  std::string id = gpu.uuid;
  std::ranges::transform(id, id.begin(), [](unsigned char letter) {
    return static_cast<char>(std::isalnum(letter) != 0 ? std::tolower(letter) : '_');
  });
  return id;
}

const gpu_properties& choose_gpu(std::span<const gpu_properties> fastest_first,
                                 const gpu_request& request) {
  if (request.ordinal) return find_gpu(fastest_first, std::to_string(*request.ordinal), "--device");
  if (ctest_gave_a_gpu()) return *gpus_from_ctest(fastest_first).front();
  std::vector<const gpu_properties*> candidates;
  candidates.reserve(fastest_first.size());
  for (const std::string& id : request.among)
    candidates.push_back(&find_gpu(fastest_first, id, "--gpus"));
  if (candidates.empty()) {
    for (const gpu_properties& gpu : fastest_first) candidates.push_back(&gpu);
  }
  return *candidates.at(static_cast<std::size_t>(local_rank().value_or(0)) % candidates.size());
}

}  // namespace vramledger
