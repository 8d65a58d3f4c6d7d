#include "cli/selection.hpp"
#include "common/support/text.hpp"
#include "gate/baselines/baseline_store.hpp"
#include "support/model_run.hpp"

namespace vramledger::test {
namespace {

// The largest difference between the model and a card, over all calls of a trace.
std::int64_t worst_error_on(const std::filesystem::path& trace) {
  const bool is_plain = trace.filename().string().find("device") != std::string::npos;
  const memory_kind kind = is_plain ? memory_kind::device : memory_kind::async;
  model_device model(load_model_profile(default_model), model_device::capacity::unlimited);
  std::map<std::string, buffer> live;
  std::int64_t worst = 0;
  for (const std::string& line : split(contents_of(trace), '\n')) {
    const std::vector<std::string> cells = split(line, ',');
    if (cells.size() != 4 || cells[0] == "op") continue;
    const std::int64_t bytes = std::stoll(cells[2]);
    if (cells[0] == "alloc") live[cells[1]] = {model.allocate(kind, bytes), bytes};
    if (cells[0] == "free") model.release(kind, live.at(cells[1]));
    if (cells[0] == "keep") model.set_mem_pool_threshold(bytes);
    if (cells[0] == "trim") model.trim_mem_pool(bytes);
    worst = std::max<std::int64_t>(worst,
                                   std::abs(*model.bytes_above_context() - std::stoll(cells[3])));
  }
  EXPECT_GT(live.size(), 100U) << trace;
  return worst;
}

TEST(model, follows_every_recorded_trace_exactly) {
  int traces = 0;
  for (const auto& trace :
       std::filesystem::directory_iterator(source_folder / "harness/tests/traces/allocator")) {
    EXPECT_EQ(worst_error_on(trace), 0) << trace;
    ++traces;
  }
  EXPECT_EQ(traces, 28);
}

TEST(model, predicts_the_peak_of_every_case_that_an_h100_measured) {
  const baseline_store store(source_folder / "baselines");
  int compared = 0;
  for (const std::filesystem::path& path : json_files_in({source_folder / "cases"})) {
    const case_file file = case_file::load(path);
    for (const param_values& variant : file.variants({})) {
      const std::string name = file.name_of_variant(variant);
      const std::optional<baseline> real =
          store.load(name, {.device = {.profile = "h100-80gb-hbm3"}}).profile;
      if (!real) continue;
      EXPECT_EQ(measured(contents_of(path), variant).figures[gauge::measured][number::peak],
                real->figures[gauge::measured][number::peak].value())
          << name;
      ++compared;
    }
  }
  EXPECT_EQ(compared, 41);
}

TEST(model, measured_is_broken_down_into_parts_that_add_up) {
  const measured_run result = measured(R"({"setup": [
    {"op": "alloc", "name": "a", "bytes": "3 MiB"}, {"op": "alloc", "name": "b", "bytes": "1 MiB", "kind": "async"},
    {"op": "range", "name": "deep", "do": [{"op": "compute", "kernel": "fill", "arrays": ["a"], "stack": "4 KiB"}]}]})");
  const std::vector<breakdown_part> parts = breakdown_of(result.figures);
  ASSERT_EQ(parts.size(), 4U);
  EXPECT_EQ(parts[0].bytes, 4 * mib);
  EXPECT_EQ(parts[1].bytes, mib);
  EXPECT_EQ(parts[2].bytes, 31 * mib);
  EXPECT_EQ(parts[3].bytes, (792 + 2) * mib);
  EXPECT_EQ(parts[3].range, "setup/deep");
}

}  // namespace
}  // namespace vramledger::test
