#include "cli/console.hpp"

#include <fmt/core.h>

#include <chrono>

#include "common/base/posix.hpp"
#include "common/support/text.hpp"
#include "report/documents.hpp"
#include "report/totals.hpp"

namespace vramledger {
namespace {

bool is_terminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0 && environment("TERM") != "dumb";
}

// Shows nothing for two seconds. Then it rewrites one line on a terminal, or adds a line to a log
// every ten seconds.
class progress_meter {
 public:
  explicit progress_meter(const std::string& name) : name_(printable(name.substr(0, 60))) {}
  progress_meter(const progress_meter&) = delete;
  progress_meter& operator=(const progress_meter&) = delete;
  ~progress_meter() {
    if (shown_ && rewrites_) std::fputs("\r\x1b[K", stderr);
  }

  void at(std::int64_t step, std::int64_t steps) {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_) return;
    next_ = now + std::chrono::milliseconds(rewrites_ ? 200 : 10'000);
    shown_ = true;
    fmt::print(stderr, "{}{}: step {} of {}{}", rewrites_ ? "\r" : "", name_, step + 1, steps,
               rewrites_ ? "" : "\n");
  }

 private:
  std::string name_;
  bool rewrites_ = is_terminal(stderr);
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_ =
      std::chrono::steady_clock::now() + std::chrono::seconds(2);
};

}  // namespace

console::console(std::FILE* stream, bool shows_stacks)
    : stream_(stream),
      style_{.color = is_terminal(stream) && environment("NO_COLOR").empty(),
             .shows_stacks = shows_stacks} {}

// In one write, so that the reports of several ranks don't interleave.
void console::print(std::string_view text) const {
  std::fwrite(text.data(), 1, text.size(), stream_);
  std::fflush(stream_);
}

void console::line(std::string_view text) const {
  print(printable(text) + "\n");
}

void console::show(const case_result& result, const update_command& command,
                   bool with_sizes) const {
  terminal_style style = style_;
  style.shows_sizes = with_sizes;
  print(render_terminal(result, style, advice_line(result, command)));
  if (environment("GITHUB_ACTIONS") == "true")
    print(render_github_annotations(result, environment("GITHUB_WORKSPACE")));
}

void console::show_totals(std::span<const case_result> results) const {
  for (const job_summary& job : summarize_jobs(results)) line(describe(job));
  if (results.size() > 1) line(tally_of(results));
}

script_options visible_run(const std::string& case_name, bool verbose) {
  script_options visible{.markers = true};
  if (verbose) {
    visible.log = [](const std::string& text) { fmt::print(stderr, "{}\n", printable(text)); };
  } else {
    visible.progress = [meter = std::make_shared<progress_meter>(case_name)](
                           std::int64_t step, std::int64_t steps) { meter->at(step, steps); };
  }
  return visible;
}

}  // namespace vramledger
