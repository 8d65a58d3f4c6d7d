// A printed command does what its report shows, from where it is printed.

#include <fmt/core.h>

#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;

class printed_command : public sandbox {
 protected:
  void write_case(const std::string& file, const std::string& name, int bytes) const {
    write(
        file,
        fmt::format(
            R"({{"name": "{}", "step": [{{"op": "alloc", "name": "a", "bytes": {}}}, {{"op": "free", "name": "a"}}]}})",
            name, bytes));
  }

  void write_leaks(int ranges) const {
    json step = json::array();
    for (const char range : std::string_view("abcdefghijklm").substr(0, ranges)) {
      step.push_back({{"op", "range"},
                      {"name", std::string(1, range)},
                      {"do", {{{"op", "alloc"}, {"name", "lost"}, {"bytes", 8}}}}});
    }
    write("cases/many.json", json{{"step", step}}.dump());
  }
};

TEST_F(printed_command, accepts_no_leak_that_a_changed_workload_hid) {
  write_heat();
  expect_exit(0, "vramledger update");
  const auto lengthen = [&] {
    expect_exit(0, R"(sed -i 's/"version": 1,/"steps": 41,/' cases/heat.json)");
  };
  lengthen();
  expect_exit(0, advised_in(expect_exit(3, "vramledger run")) + " --dry-run");
  write_heat(true);
  lengthen();
  const std::string refusal = expect_exit(1, advised_in(expect_exit(3, "vramledger run")));
  EXPECT_THAT(refusal, HasSubstr("halo_buffer"));
  expect_exit(0, advised_in(refusal) + " && vramledger run");
}

TEST_F(printed_command, stores_no_rise_that_a_changed_workload_hid) {
  write_case("cases/a.json", "a", 8);
  expect_exit(0, R"(vramledger update && sed -i 's/"name": "a",/& "steps": 41,/' cases/a.json)");
  EXPECT_THAT(expect_exit(3, "vramledger run"), Not(HasSubstr("not judged:")));
  EXPECT_THAT(expect_exit(3, "sed -i 's/: 8/: 16/' cases/a.json && vramledger run"),
              HasSubstr("not judged: allocated peaks at 16 B in step (baseline 8 B, +8 B), at "
                        "cases/a.json: step[0]"));
}

TEST_F(printed_command, accepts_only_the_causes_that_are_named) {
  write_leaks(12);
  const std::string report = expect_exit(1, "vramledger run");
  EXPECT_THAT(report, HasSubstr("step/l   lost"));
  expect_exit(0, advised_in(report) + " --dry-run");
  write_leaks(13);
  const std::string refusal = expect_exit(1, advised_in(expect_exit(1, "vramledger run")));
  EXPECT_THAT(refusal, HasSubstr("step/m   lost"));
  expect_exit(0, advised_in(refusal) + " && vramledger run");
}

TEST_F(printed_command, takes_a_name_as_it_stands_and_a_glob_only_where_no_case_has_it) {
  for (const int bytes : {8, 16}) {
    write_case("cases/1.json", "a*", bytes);
    write_case("cases/2.json", "abz", bytes);
    write_case("cases/3.json", "a*[n=1]", bytes);
    if (bytes == 8) expect_exit(0, "vramledger update");
  }
  const std::string report = expect_exit(1, "vramledger run --json r.json");
  expect_exit(0, advised_in(report.substr(0, report.find("FAIL  abz"))));
  EXPECT_THAT(expect_exit(1, "vramledger run"), HasSubstr("1 passed, 2 failed"));
  expect_exit(0, "vramledger update --from r.json --filter 'a?*' && vramledger run");
}

TEST_F(printed_command, keeps_the_flags_that_narrowed_the_update) {
  write_heat();
  expect_exit(0, "vramledger update");
  write("cases/heat.json", replaced(read("cases/heat.json"), R"("step": [)",
                                    R"("step": [{"op": "overhead", "bytes": "1 MiB"},)"));
  EXPECT_THAT(advised_in(expect_exit(1, "vramledger update --only measured --reason why")),
              AllOf(HasSubstr("--only measured"), HasSubstr("--reason=why")));
}

TEST_F(printed_command, sets_only_the_params_that_its_case_has) {
  write_heat();
  write_case("cases/plain.json", "plain", 8);
  expect_exit(0, advised_in(expect_exit(3, "vramledger run --set n=64")));
}

TEST_F(printed_command, makes_no_second_folder_of_baselines) {
  write_heat();
  const std::string missing = expect_exit(3, "cd cases && vramledger run heat.json");
  EXPECT_THAT(missing, HasSubstr("no baseline at ../baselines/portable/heat.json"));
  expect_exit(0, "(cd cases && " + advised_in(missing) + ") && vramledger run");

  write_heat(true);
  expect_exit(1, "vramledger run --baselines $PWD/baselines --json build/r.json");
  expect_exit(0,
              "cd build && " + advised_in(expect_exit(1, "cd build && vramledger report r.json")));
  expect_exit(0, "vramledger run && test ! -e cases/baselines -a ! -e build/baselines");
}

TEST_F(printed_command, names_the_program_as_it_can_be_called) {
  write_heat();
  const std::string program = program_folder / "vramledger";
  EXPECT_THAT(expect_exit(3, "PATH=/usr/bin:/bin " + program + " run"),
              HasSubstr(": " + program + " update"));
  EXPECT_THAT(expect_exit(3, program + " run"), HasSubstr(": vramledger update"));
}

}  // namespace
}  // namespace vramledger::test
