// Rules of services and compilers that no test can run, checked on the text that they would read.

#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using portability = sandbox;

TEST_F(portability, no_gitlab_job_starts_a_merge_request_pipeline_unasked) {
  // Jobs of the stage .post alone start none, whatever their rules are.
  const std::string first_rules =
      "sed '/^  stage: \\.post$/,/^$/d' $SOURCE/ci/templates/gitlab.yml | "
      "grep -A1 --no-group-separator '^ *rules:' | grep -v rules:";
  EXPECT_EQ(shell(first_rules + " | sort -u").out, "    - *no-pipeline-of-its-own\n");
  EXPECT_THAT(shell("grep -A2 '&no-pipeline-of-its-own' $SOURCE/ci/templates/gitlab.yml").out,
              testing::ContainsRegex("== \"merge_request_event\".*when: never"));
}

TEST_F(portability, no_fortran_binding_has_the_empty_name_that_classic_flang_refuses) {
  const std::string bindings = shell("grep -rhi 'bind(c' $SOURCE/harness/fortran").out;
  EXPECT_THAT(bindings, HasSubstr("forward_message"));
  EXPECT_THAT(bindings, Not(testing::ContainsRegex("name *= *(''|\"\")")));
}

}  // namespace
}  // namespace vramledger::test
