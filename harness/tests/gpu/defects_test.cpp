#include "gpu/gpu_sandbox.hpp"

namespace vramledger::test {
namespace {

struct known_defect {
  std::string program;
  std::string check;
  std::string gauge;
  std::string range;
  std::string flags;
  std::string baseline_mode = "twin";
};

void PrintTo(const known_defect& defect, std::ostream* out) {
  *out << defect.program;
}

class gpu_defect : public on_gpu, public testing::WithParamInterface<known_defect> {
 protected:
  [[nodiscard]] static std::string exec(const std::string& flags, const std::string& mode) {
    return "vramledger exec --name it --step step --strict " + GetParam().flags + " " + flags +
           " -- " + GetParam().program + " " + mode;
  }
};

TEST_P(gpu_defect, fails_in_its_range_and_its_twin_passes_alone_and_beside_a_neighbour) {
  expect_exit(0, exec("--update --baselines of-twin", "twin"));
  const bool shares_baseline = GetParam().baseline_mode == "twin";
  expect_exit(
      0, shares_baseline ? "cp -r of-twin baselines" : exec("--update", GetParam().baseline_mode));
  for (const std::string beside : {"", "neighbour "}) {
    expect_exit(0, beside + exec("--baselines of-twin", "twin"));
    const std::string report = expect_exit(1, beside + exec("--json result.json", "defect"));
    json found = finding_of(result(), GetParam().check, GetParam().gauge);
    EXPECT_EQ(found["range"], GetParam().range) << report;
    if (GetParam().gauge != "measured") {
      EXPECT_THAT(found["suspects"][0].dump(), HasSubstr(GetParam().program + ".cpp:")) << report;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    known, gpu_defect,
    testing::Values(known_defect{"lost_temporary", "growth", "allocated", "step/solve"},
                    known_defect{"late_unmap", "growth", "allocated", "step/exchange"},
                    known_defect{"leftovers", "left", "allocated", "boundary", "", "clean"},
                    known_defect{"skipped_cleanup", "growth", "allocated", "step/contract"},
                    known_defect{"shape_cache", "growth", "allocated", "step/plan"},
                    known_defect{"grow_before_free", "peak", "allocated", "step/resize"},
                    known_defect{"omitted_buffer", "drift", "allocated", "projector",
                                 "--counted 80MiB"},
                    known_defect{"stream_per_call", "growth", "streams", "step/launch"},
                    known_defect{"graph_per_call", "growth", "graphs", "step/launch"},
                    known_defect{"kept_textures", "growth", "textures", "step/sample"},
                    known_defect{"kept_mappings", "growth", "ipc_mappings", "step/receive"},
                    known_defect{"larger_stack", "peak", "measured", "step/track"},
                    known_defect{"scattered_blocks", "peak", "measured", "particles"},
                    known_defect{"failed_pinned_free", "growth", "pinned", "step/output"},
                    known_defect{"thread_leftovers", "growth", "allocated", "step/workers"}));

}  // namespace
}  // namespace vramledger::test
