// What people copy from us: the templates for CI services, and the commands that we print.

#include "common/support/text.hpp"
#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

// The text of one job in the template.
std::string gitlab_job(const std::string& name) {
  const std::string all = contents_of(source_folder / "ci/templates/gitlab.yml");
  const std::size_t start = all.find("\n" + name + ":\n");
  return all.substr(start, all.find("\n\n", start + 1) - start);
}

TEST(gitlab_template, has_the_model_in_every_pipeline) {
  EXPECT_THAT(gitlab_job("gpu-memory-model"),
              HasSubstr("    - *no-pipeline-of-its-own\n    - if: $CI_PIPELINE_SOURCE\n"));
  // Just where that first rule keeps it out.
  const std::string kept_out =
      R"(if: $CI_PIPELINE_SOURCE == "merge_request_event" && $GPU_IN_MERGE_REQUESTS != "true")";
  EXPECT_THAT(contents_of(source_folder / "ci/templates/gitlab.yml"),
              HasSubstr("&no-pipeline-of-its-own\n  " + kept_out + "\n"));
  EXPECT_THAT(
      gitlab_job("gpu-memory-model-merge-request"),
      testing::AllOf(HasSubstr("extends: gpu-memory-model\n"), testing::EndsWith(kept_out)));
}

TEST(github_template, uses_no_action_for_node_20) {
  const std::map<std::string, int> first_for_node_24{{"actions/checkout", 5},
                                                     {"actions/upload-artifact", 6}};
  int uses = 0;
  for (const std::string& line :
       split(contents_of(source_folder / "ci/templates/github.yml"), '\n')) {
    if (line.find("uses: ") == std::string::npos) continue;
    const std::vector<std::string> action = split(split(line, ' ').back(), '@');
    EXPECT_GE(std::stoi(action.at(1).substr(1)), first_for_node_24.at(action[0])) << line;
    ++uses;
  }
  EXPECT_EQ(uses, 8);
}

using pasted_command = sandbox;

TEST_F(pasted_command, gives_any_bytes_back_in_sh_and_in_bash) {
  std::vector<std::string> words{"",     "a b",    "it's",          "-\tx",   "%s\t%",
                                 "\n",   "a\n\n",  "\\n\t\\",       "\t1",    "\0017",
                                 "\t!!", "a\nb\t", "\t$(touch x)`", "\t'\"*", "\u00e9\u0085"};
  for (int byte = 1; byte < 256; ++byte) words.emplace_back(1, static_cast<char>(byte));
  std::string line = "printf '<%s>'";
  std::string expected;
  for (const std::string& word : words) {
    line += " " + shell_word(word);
    expected += "<" + word + ">";
  }
  EXPECT_EQ(printable(line), line);
  write("pasted", line + "\n");
  for (const std::string name : {"sh", "bash"})
    EXPECT_EQ(expect_exit(0, name + " pasted"), expected);
}

TEST_F(pasted_command, stores_a_case_with_an_odd_name_from_sh) {
  write("cases/odd.json", R"({"name": "a\tb", "step": []})");
  write("pasted", advised_in(expect_exit(3, "vramledger run --json result.json")));
  expect_exit(0, "sh pasted && vramledger run");
}

}  // namespace
}  // namespace vramledger::test
