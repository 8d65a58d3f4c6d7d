#include "cli/outputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "cli/shared_report.hpp"
#include "common/base/job_position.hpp"
#include "common/base/limits.hpp"
#include "common/support/files.hpp"
#include "common/support/json.hpp"
#include "report/documents.hpp"
#include "report/result_json.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

struct report_format {
  const char* flag;
  std::string options::outputs::*file;
  std::string (*render)(std::span<const case_result>, const update_command&);
  std::string_view signature;  // a text near the start of each such report, to recognise an old one
  [[nodiscard]] bool is_result_file() const { return file == &options::outputs::json; }
};

constexpr std::array<report_format, 5> report_formats{
    {{"--json", &options::outputs::json,
      [](std::span<const case_result> results, const update_command&) {
        return results_to_json(results);
      }},
     {"--junit", &options::outputs::junit, render_junit, "<testsuites name=\"vramledger\""},
     {"--markdown", &options::outputs::markdown, render_markdown, "## GPU memory: "},
     {"--html", &options::outputs::html, render_html, "<title>vramledger: "},
     {"--pprof", &options::outputs::pprof, render_pprof, pprof_signature}}};

enum class file_content { other, baseline, result, case_file };
constexpr auto names_of(file_content) {
  return spellings("file", "baseline", "result", "case");
}

file_content content_of(const fs::path& file) {
  std::error_code unknown;
  if (!fs::is_regular_file(file, unknown)) return file_content::other;
  try {
    const json_node root = json_node::parse(read_file(file, limits::stored_file_bytes), file);
    if (root.find("range_peaks")) return file_content::baseline;
    if (root.find("verdict")) return file_content::result;
    for (const char* key : {"setup", "step", "teardown", "command"}) {
      if (root.find(key)) return file_content::case_file;
    }
    return file_content::other;
  } catch (const input_error&) {
    return file_content::other;
  }
}

// A user who takes a flag for a switch gives it an input by mistake, as in `list --json heat.json`.
void check_overwrite(const std::string& flag, const std::string& file, file_content replaceable) {
  if (is_standard_output(file)) return;
  if (const file_content content = content_of(file);
      content != file_content::other && content != replaceable) {
    throw input_error(flag + " " + file, fmt::format("this would overwrite a {}", name_of(content)),
                      "Follow " + flag + " with the file to write, or - for standard output");
  }
  check_writable(flag, file);
}

bool holds_a_report(const report_format& format, const std::string& file) {
  std::error_code unknown;
  if (!fs::is_regular_file(file, unknown)) return false;
  if (format.is_result_file()) return content_of(file) == file_content::result;
  std::string start(512, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  return start.find(format.signature) != std::string::npos &&
         content_of(file) == file_content::other;
}

// `report` and `update --from` may write to a file that they have yet to read.
bool is_among(const std::vector<std::string>& paths, const std::string& file) {
  std::error_code unknown;
  const std::string whole = fs::canonical(file, unknown);
  return std::ranges::any_of(paths, [&](const std::string& path) {
    const std::string input = fs::canonical(path, unknown);
    return !input.empty() && (whole == input || whole.starts_with(input + "/"));
  });
}

// Whether the other ranks of our job may write their results to this report too.
bool is_shared(const std::string& file) {
  std::error_code unknown;
  const bool is_a_stream = is_standard_output(file) || file.starts_with("/dev/std") ||
                           file.starts_with("/dev/fd/") || fs::is_other(file, unknown);
  return position_in_job() && for_this_rank(file) == file && !is_a_stream;
}

void write_report(const options::outputs& given, const report_format& format, result_source source,
                  std::span<const case_result> results, const update_command& command) {
  const std::string file = for_this_rank(given.*format.file);
  const auto render = [&](std::span<const case_result> all) { return format.render(all, command); };
  if (source == result_source::this_run && is_shared(given.*format.file))
    return add_to_shared_report(file, results, render);
  write_or_print(file, render(results));
}

void write_as_unfinished(const options::outputs& given, const report_format& format,
                         result_source source) {
  case_result result{.run = {.name = "(unfinished run)", .case_name = "(unfinished run)"}};
  const std::optional<job_position> position = position_in_job();
  cut_short(result.run,
            fmt::format("{} that writes {} has not ended, or it ended by bad input "
                        "or a signal. See its output, and run it again",
                        position ? fmt::format("rank {} of the job", position->rank) : "the run",
                        stored_form_of(for_this_rank(given.*format.file))));
  write_report(given, format, source, {&result, 1}, {});
}

}  // namespace

void invalidate_old_reports(const options::outputs& given, const stored_inputs& results_to_read) {
  const result_source source =
      results_to_read.empty() ? result_source::this_run : result_source::stored_files;
  for (const report_format& format : report_formats) {
    const std::string file = for_this_rank(given.*format.file);
    if (!is_standard_output(file) && holds_a_report(format, file) &&
        !is_among(results_to_read, file))
      write_as_unfinished(given, format, source);
  }
}

void mark_result_as_unfinished(const options::outputs& given) {
  for (const report_format& format : report_formats) {
    const std::string file = for_this_rank(given.*format.file);
    std::error_code unknown;
    const bool is_a_new_result =
        format.is_result_file() && !is_standard_output(file) && !fs::exists(file, unknown);
    if (is_a_new_result || is_shared(given.*format.file))
      write_as_unfinished(given, format, result_source::this_run);
  }
}

void check_writable(const std::string& flag, const std::string& file) {
  const auto refuse = [&](const std::string& problem, const std::string& remedy) {
    throw input_error(flag + " " + file, problem, remedy);
  };
  std::error_code unknown;
  if (fs::is_directory(file, unknown))
    refuse("this is a folder", "Follow " + flag + " with the file to write");
  fs::path nearest = fs::absolute(file);
  while (!fs::exists(nearest, unknown) && nearest.has_relative_path())
    nearest = nearest.parent_path();
  if (nearest != fs::absolute(file) && !fs::is_directory(nearest, unknown))
    refuse(nearest.string() + " is not a folder", "Check the path");
  if (access(nearest.c_str(), W_OK) != 0)
    refuse("cannot be written: " + last_error(), "Check the permissions of " + nearest.string());
}

void check_output(const std::string& flag, const std::string& file) {
  check_overwrite(flag, file, file_content::other);
}

void check_outputs(const options::outputs& given) {
  std::set<fs::path> taken;
  for (const report_format& format : report_formats) {
    const std::string file = for_this_rank(given.*format.file);
    if (file.empty()) continue;
    check_overwrite(format.flag, file,
                    format.is_result_file() ? file_content::result : file_content::other);
    if (taken.insert(fs::absolute(file).lexically_normal()).second) continue;
    throw input_error(fmt::format("{} {}", format.flag, file), "another report goes there too",
                      "Give each its own file");
  }
}

bool takes_standard_output(const options::outputs& given) {
  return std::ranges::any_of(
      report_formats, [&](const report_format& format) { return given.*format.file == "-"; });
}

console console_for(const options::outputs& given) {
  return console(takes_standard_output(given) ? stderr : stdout, given.verbose);
}

void write_reports(const options::outputs& given, result_source source,
                   std::span<const case_result> results, const update_command& command) {
  for (const report_format& format : report_formats) {
    if (!(given.*format.file).empty()) write_report(given, format, source, results, command);
  }
  if (given.ctest) console_for(given).print(render_ctest_measurements(results));
}

void write_or_print(const std::string& file, const std::string& text) {
  if (is_standard_output(file)) {
    console(stdout).print(text);
  } else {
    write_file(file, text);
  }
}

std::string for_this_rank(std::string file) {
  return fill_slot(std::move(file), "rank", position_in_job().value_or(job_position{}).rank);
}

}  // namespace vramledger
