#include "cli/device_request.hpp"

#include <algorithm>

#include "common/base/job_position.hpp"
#include "common/support/error.hpp"
#include "common/support/text.hpp"

namespace vramledger {

device_request::device_request(const options& given) : wish{std::nullopt, given.gpus} {
  const std::size_t colon = given.device.find(':');
  const std::string family = given.device.substr(0, colon);
  const std::string detail = colon == std::string::npos ? "" : given.device.substr(colon + 1);
  if (family == "cuda") {
    wanted = kind::cuda;
    wish.ordinal = parse_index(detail);
  } else if (family == "model") {
    wanted = kind::model;
  }
  const bool is_whole = colon == std::string::npos
                            ? wanted != kind::automatic || family == "auto"
                            : wish.ordinal || (wanted == kind::model && !detail.empty());
  if (!is_whole)
    throw input_error("--device " + given.device, "there is no such device",
                      "Use auto, cuda, cuda:N, model, model:CARD or model:FILE");
  model = load_model_profile(wanted == kind::model && !detail.empty() ? detail : default_model);
}

std::string device_request::visible_gpus() const {
  if (!wish.ordinal && wish.among.empty() && !ctest_gave_a_gpu()) return "";
  const gpu_list found = find_gpus();
  if (found.gpus.empty()) return "";
  // A batch script has the local rank 0 too, and the launcher that it starts needs all the cards.
  const bool is_one_rank = position_in_job() || local_rank() > 0;
  if (wish.ordinal || (is_one_rank && !ctest_gave_a_gpu()))
    return choose_gpu(found.gpus, wish).uuid;
  std::vector<std::string> uuids;
  for (const gpu_properties* gpu : gpus_from_ctest(found.gpus)) {
    if (std::ranges::count(uuids, gpu->uuid) == 0) uuids.push_back(gpu->uuid);
  }
  if (uuids.empty()) {
    for (const std::string& id : wish.among)
      uuids.push_back(choose_gpu(found.gpus, {std::nullopt, {id}}).uuid);
  }
  return join(uuids, ",");
}

}  // namespace vramledger
