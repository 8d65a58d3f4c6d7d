#include "cli/device_request.hpp"

#include <algorithm>

#include "common/base/job_position.hpp"
#include "common/support/error.hpp"
#include "common/support/text.hpp"

namespace vramledger {

device_request::device_request(const options::device& given) : gpu{.among = given.gpus} {
  const std::size_t colon = given.name.find(':');
  const std::string family = given.name.substr(0, colon);
  const std::string detail = colon == std::string::npos ? "" : given.name.substr(colon + 1);
  if (family == "cuda") {
    wanted = kind::cuda;
    gpu.ordinal = parse_index(detail);
  } else if (family == "model") {
    wanted = kind::model;
  }
  const bool is_valid = colon == std::string::npos
                            ? wanted != kind::automatic || family == "auto"
                            : gpu.ordinal || (wanted == kind::model && !detail.empty());
  if (!is_valid)
    throw input_error("--device " + given.name, "there is no such device",
                      "Use auto, cuda, cuda:N, model, model:CARD or model:FILE");
  model = load_model_profile(wanted == kind::model && !detail.empty() ? detail : default_model);
}

std::string device_request::visible_gpus() const {
  if (!gpu.ordinal && gpu.among.empty() && !ctest_gave_a_gpu()) return "";
  const gpu_list found = find_gpus();
  if (found.gpus.empty()) return "";
  // Local rank 0 alone does not prove that we are a rank. A batch job's shell script has it too,
  // and the launcher that it starts needs all the cards.
  const bool is_one_rank = position_in_job() || local_rank() > 0;
  if (gpu.ordinal || (is_one_rank && !ctest_gave_a_gpu())) return choose_gpu(found.gpus, gpu).uuid;
  std::vector<std::string> uuids;
  for (const gpu_properties* card : gpus_from_ctest(found.gpus)) {
    if (std::ranges::count(uuids, card->uuid) == 0) uuids.push_back(card->uuid);
  }
  if (uuids.empty()) {
    for (const std::string& id : gpu.among)
      uuids.push_back(choose_gpu(found.gpus, {.among = {id}}).uuid);
  }
  return join(uuids, ",");
}

}  // namespace vramledger
