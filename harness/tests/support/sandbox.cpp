#include "support/sandbox.hpp"

#include "common/base/limits.hpp"
#include "common/base/posix.hpp"
#include "common/support/process.hpp"
#include "support/manual_page.hpp"

namespace vramledger::test {

std::string contents_of(const std::filesystem::path& file) {
  return read_file(file, gib);
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  const std::size_t at = text.find(from);
  if (at == std::string::npos) throw std::logic_error("the text to replace is missing: " + from);
  return text.replace(at, from.size(), to);
}

std::string leaking_line_of(const std::string& file) {
  const std::string text = contents_of(source_folder / "harness/tests/programs" / file);
  const auto before = text.substr(0, text.find("// the leaking line"));
  return file + ":" + std::to_string(1 + std::ranges::count(before, '\n'));
}

std::string advised_in(const std::string& report) {
  const std::size_t lead = report.rfind(": vramledger ");
  if (lead == std::string::npos) return "";
  return report.substr(lead + 2, report.find('\n', lead) - lead - 2);
}

std::string without_roots_rights() {
  const std::string rights = "-dac_override,-dac_read_search ";
  return getuid() == 0 ? "setpriv --bounding-set=" + rights + "--inh-caps=" + rights : "";
}

sandbox::sandbox() {
  variables_["PATH"] = program_folder.string() + ":" + std::string(environment("PATH"));
  variables_["SOURCE"] = source_folder;
  variables_["CUDA_VISIBLE_DEVICES"] = "";  // the same results with a GPU as without
  variables_["GITHUB_ACTIONS"] = "";  // or each planted failure would annotate our own pull request
  variables_["OMPI_ALLOW_RUN_AS_ROOT"] = variables_["OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"] = "1";
  for (const std::string role : {"GIT_AUTHOR", "GIT_COMMITTER"}) {
    variables_[role + "_NAME"] = "test";
    variables_[role + "_EMAIL"] = "test@example.invalid";
    variables_[role + "_DATE"] = "2026-01-02T12:00:00Z";
  }
}

void sandbox::write(const std::string& file, const std::string& text) const {
  write_file(path(file), text);
}

std::map<std::string, std::string> sandbox::snapshot(const std::string& folder) const {
  std::map<std::string, std::string> files;
  std::error_code missing;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path(folder), missing)) {
    if (entry.is_regular_file())
      files[entry.path().lexically_relative(path(folder))] = contents_of(entry.path());
  }
  return files;
}

outcome sandbox::shell(const std::string& line) const {
  const temporary_folder streams;
  const std::string out = streams.path() / "out";
  const std::string err = streams.path() / "err";
  const ending end =
      run_process({{"bash", "-c", "exec </dev/null >" + out + " 2>" + err + "\n" + line},
                   variables_,
                   path(),
                   300});
  EXPECT_EQ(end.how, ending::cause::exited) << line << " " << end.describe();
  return {end.code, contents_of(out), contents_of(err), contents_of(out) + contents_of(err)};
}

std::string sandbox::expect_exit(int code, const std::string& line) const {
  const outcome ran = shell(line);
  EXPECT_EQ(ran.code, code) << line << "\n" << ran.all;
  return ran.all;
}

void sandbox::follow_manual(const std::string& page) const {
  manual_reader{std::bind_front(&sandbox::write, this), std::bind_front(&sandbox::shell, this)}
      .follow(page);
}

void sandbox::use_stand_in() {
  variables_["LD_LIBRARY_PATH"] = VRAMLEDGER_STAND_IN_FOLDER;
  variables_["CTEST_RESOURCE_GROUP_0_GPUS"] = "";
  variables_.erase("CUDA_VISIBLE_DEVICES");
}

void sandbox::write_heat(bool leaks) const {
  const std::string text = contents_of(source_folder / "examples/heat.json");
  write("cases/heat.json",
        leaks ? replaced(text, ",\n    {\"op\": \"free\", \"name\": \"halo_buffer\"}", "") : text);
}

json finding_of(const json& entry, const std::string& check, const std::string& gauge) {
  for (const json& each : entry.at("findings")) {
    if (each.at("check") == check && (gauge.empty() || each.at("gauge") == gauge)) return each;
  }
  return {};
}

json range_of(const json& entry, const std::string& path, const std::string& gauge) {
  for (const json& each : entry.at("ranges")) {
    if (each.at("path") == path) return each.at("gauges").value(gauge, json());
  }
  return {};
}

}  // namespace vramledger::test
