// The manual's pages that need a GPU.

#include "gpu/gpu_sandbox.hpp"

namespace vramledger::test {
namespace {

class page_on_gpu : public on_gpu {
 protected:
  // The pages show an H100.
  void follow_on_this_card(const std::string& file) const {
    const json card = json::parse(shell("vramledger devices --json").out)["devices"][0];
    const std::string page =
        replaced(contents_of(source_folder / "docs" / file), "baselines/h100-80gb-hbm3",
                 "baselines/" + card["profile"].get<std::string>());
    follow_manual(replaced(page, "NVIDIA H100 80GB HBM3", card["name"]));
  }
};

class page_anywhere : public page_on_gpu, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    variables_["PATH"] = VRAMLEDGER_NVCC_FOLDER ":" + variables_["PATH"];
    if (GetParam() == "gpu") return on_gpu::SetUp();
    use_stand_in();
    variables_["NVCC_APPEND_FLAGS"] = "--cudart=shared";
  }
};

TEST_P(page_anywhere, on_a_first_program_has_examples_that_run) {
  follow_on_this_card("first-program.md");
}

TEST_P(page_anywhere, on_suites_has_examples_that_run) {
  follow_manual(contents_of(source_folder / "docs/suites.md"));
}

TEST_P(page_anywhere, on_servers_has_examples_that_run) {
  if (GetParam() != "gpu") {
    variables_["LD_LIBRARY_PATH"] += ":" VRAMLEDGER_STAND_IN_FOLDER "/frameworks";
    variables_["PYTHONPATH"] = source_folder / "python/tests/site-packages";
    variables_["PYTHONDONTWRITEBYTECODE"] = "1";
  }
  if (VRAMLEDGER_SANITIZED) GTEST_SKIP() << "Python cannot load a sanitized watcher";
  if (GetParam() == "gpu" && !succeeds("python3 -c 'import torch'"))
    GTEST_SKIP() << "there is no PyTorch";
  follow_manual(contents_of(source_folder / "docs/servers.md"));
}

INSTANTIATE_TEST_SUITE_P(manual_page, page_anywhere, testing::Values("stand_in", "gpu"),
                         [](const auto& where) { return where.param; });

using gpu_manual_page = page_on_gpu;

TEST_F(gpu_manual_page, on_python_has_examples_that_run) {
  if (!succeeds("python3 -c 'import torch'")) GTEST_SKIP() << "there is no PyTorch";
  follow_on_this_card("first-python.md");
}

}  // namespace
}  // namespace vramledger::test
