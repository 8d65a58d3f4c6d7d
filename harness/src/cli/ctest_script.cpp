// Prints one add_test for each case. CTest runs this each time it starts, so that the tests follow
// the case files without a new build.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/ctest_resources.hpp"
#include "cli/outputs.hpp"
#include "cli/selection.hpp"
#include "common/support/files.hpp"
#include "measure/script_run.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

constexpr double unknown_program_bytes = 4 * gib;

// Quotes a text as a CMake bracket argument. Only its closing bracket and a leading newline need
// care.
std::string cmake_word(const std::string& text) {
  std::string equals = "=";
  while ((text + "]").find("]" + equals + "]") != std::string::npos) equals += "=";
  return fmt::format("[{0}[{1}{2}]{0}]", equals, text.starts_with('\n') ? "\n" : "", text);
}

class ctest_file_writer {
 public:
  explicit ctest_file_writer(const options::ctest_script& given) : given_(given) {
    if (given.resource_file.empty()) return;
    const gpu_list found = find_gpus_and_free_memory();
    if (found.gpus.empty()) {
      fs::remove(given.resource_file);
      return;
    }
    replace_file(given.resource_file, ctest_resource_file(found.gpus));
    shares_cards_ = true;
  }

  void add_file(const fs::path& path) {
    std::vector<case_spec> cases;
    try {
      cases = select_cases({.paths = {path}});
    } catch (const input_error&) {
      return add_test(path.stem(), {path}, 1);  // the test shows the error
    }
    for (const case_spec& spec : cases) {
      const auto [first, is_new] = files_.try_emplace(spec.name, path);
      if (is_new) {
        add_test(spec.name, {path, "--filter=" + spec.name}, slots_for(spec));
      } else {
        add_test(fmt::format("{} (again in {})", spec.name, path.filename().string()),
                 {first->second, path}, 1);
      }
    }
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  [[nodiscard]] std::int64_t slots_for(const case_spec& spec) const {
    if (!shares_cards_) return 1;
    // Of a recorded case only the program runs on the GPU, and at a small size.
    double bytes =
        spec.recorded ? unknown_program_bytes : spec.asked.budget.value_or(unknown_program_bytes);
    try {
      if (!spec.watched && !spec.recorded)
        bytes = card_bytes_needed(predict(spec, load_model_profile(default_model)).result.figures);
    } catch (const input_error&) {
      return 1;
    }
    // Add one slot, since this card may need more than the model predicts.
    return static_cast<std::int64_t>(std::ceil(bytes / ctest_slot_bytes)) + 1;
  }

  void add_test(const std::string& name, const std::vector<std::string>& selection,
                std::int64_t slots) {
    std::vector<std::string> words{given_.prefix + printable(name),
                                   fs::read_symlink("/proc/self/exe"), "run"};
    words.insert(words.end(), selection.begin(), selection.end());
    words.insert(words.end(), given_.test_flags.begin(), given_.test_flags.end());
    words.insert(words.end(),
                 {"--ctest", "--json",
                  fs::path(given_.results_folder) / (file_stem_for(words[0]) + ".json")});
    if (shares_cards_)
      words.insert(words.end(),
                   {"--ctest-cards", given_.resource_file, fmt::format("--ctest-slots={}", slots)});
    std::ranges::transform(words, words.begin(), cmake_word);
    text_ += fmt::format(
        "add_test({})\nset_tests_properties({} PROPERTIES SKIP_RETURN_CODE 77 LABELS vramledger "
        "WORKING_DIRECTORY {}{}{})\n",
        join(words, " "), words[0], cmake_word(fs::current_path()),
        given_.asks_ctest_for_gpus ? " RESOURCE_GROUPS gpus:1" : "",
        given_.resource_fixture.empty()
            ? ""
            : " FIXTURES_REQUIRED " + cmake_word(given_.resource_fixture));
  }

  const options::ctest_script& given_;
  bool shares_cards_ = false;
  std::map<std::string, fs::path> files_;
  std::string text_;
};

}  // namespace

int ctest_script_command(const options::ctest_script& given) {
  check_output("--resources", given.resource_file);
  ctest_file_writer writer(given);
  const std::vector<fs::path> files = json_files_in(given.paths);
  if (files.empty() && !given.paths.empty())
    throw input_error(join(given.paths, " "), "there are no case files",
                      "Add one, or correct vramledger_add_cases");
  for (const fs::path& file : files) writer.add_file(file);
  console(stdout).print(writer.text());
  return 0;
}

}  // namespace vramledger
