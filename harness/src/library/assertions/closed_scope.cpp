// Turns a closed scope's ledger into figures, and answers the questions of scope.h about them.
#include <limits>
#include <mutex>

#include "common/contract/assertion_api.hpp"
#include "common/data/process_facts.hpp"
#include "common/support/text.hpp"
#include "ledger/frames/large_stack.hpp"
#include "library/assertions/scope_checks.hpp"
#include "library/assertions/test_checks.hpp"
#include "measure/summary/stack_naming.hpp"
#include "measure/summary/summary.hpp"
#include "report/terminal.hpp"

namespace vramledger {
namespace {

// Its blocks have no owners yet.
scope_result totals_of(const scope_view& view) {
  scope_result result{.run = {.is_program = true, .is_scope = true},
                      .allocations = view.allocations,
                      .held_beside = view.held_beside};
  if (const std::string_view failure = view.process->failure.view(); !failure.empty())
    cut_short(result.run, std::string(failure));
  add_shortage_faults(result.run, view.figures->ran_out);
  if (result.run.cut_short) return result;
  if (const std::string_view pool = view.process->blind_pool.view(); !pool.empty())
    cut_short(result.run, "the blocks of " + std::string(pool) + "'s pool cannot be seen");
  result.run.figures = summarize(*view.figures, *view.ranges, 0, {});
  return result;
}

measurement figures_with_owners(const scope_view& view, bool find_lines) {
  static std::mutex mutex;
  static frame_reader& frames = *new frame_reader;
  const std::lock_guard lock(mutex);
  stack_namer stacks(*view.stacks, find_lines ? &frames : nullptr);
  measurement figures;
  with_large_stack(
      [&] { figures = summarize(*view.figures, *view.ranges, 0, {.namer = &stacks}); });
  return figures;
}

// To name the owners takes longer than a small test does, so it waits until an answer needs them.
class summarized_scope final : public closed_scope {
 public:
  summarized_scope(const scope_view& view, bool find_lines)
      : result_(totals_of(view)),
        with_owners_([view, find_lines] { return figures_with_owners(view, find_lines); }) {}

  [[nodiscard]] std::string why_unmeasured() const override {
    return result_.run.cut_short ? result_.run.faults.front() : "";
  }

  [[nodiscard]] vramledger_figures totals() const override {
    const figures& taken = result_.run.figures.taken_exact;
    return {.peak = static_cast<int64_t>(taken.whole_peak().value_or(0)),
            .left = static_cast<int64_t>(taken.or_zero(number::left)),
            .allocations = result_.allocations,
            .growth = taken[number::growth].value_or(std::numeric_limits<double>::quiet_NaN())};
  }

  [[nodiscard]] scope_answer check(vramledger_check which, std::int64_t bytes) const override {
    if (which == VRAMLEDGER_NO_GROWTH && result_.run.figures.window == 0) {
      return {VRAMLEDGER_MISUSE, "growth cannot be judged from " +
                                     count_of(result_.run.figures.steps, "step") +
                                     "; run at least 8"};
    }
    scope_result measured = result_;
    measured.run.figures = with_owners_();
    const std::vector<finding> findings = check_scope(measured, which, bytes);
    if (findings.empty()) return {};
    return {VRAMLEDGER_EXCEEDED, "GPU memory:\n" + render_findings(findings, {})};
  }

  [[nodiscard]] scope_answer gate(const std::string& name, const device_identity& card,
                                  const std::string& baselines, bool update) const override {
    measured_run run = result_.run;
    run.figures = with_owners_();
    run.name = run.case_name = stored_form_of(name);
    run.device = card;
    return gate_scope(std::move(run), baselines, update);
  }

  [[nodiscard]] scope_answer judge(const test_request& terms,
                                   const device_identity& card) const override {
    return on_card(card, [&](scope_result measured) {
      return judge_test(std::move(measured), with_owners_, terms);
    });
  }

  [[nodiscard]] scope_answer gate_peak(const std::string& program, const std::string& test,
                                       const device_identity& card, const std::string& baselines,
                                       bool update) const override {
    return on_card(card, [&](scope_result measured) {
      return gate_peak_of_test(std::move(measured), with_owners_, program, test, baselines, update);
    });
  }

 private:
  // A bad baseline is the test's own failure, so its message goes in the answer.
  template <class Ask>
  [[nodiscard]] scope_answer on_card(const device_identity& card, Ask ask) const {
    scope_result measured = result_;
    measured.run.device = card;
    try {
      return ask(std::move(measured));
    } catch (const input_error& error) {
      return {VRAMLEDGER_MISUSE, error.what()};
    }
  }

  scope_result result_;
  owner_finder with_owners_;
};

std::unique_ptr<closed_scope> read_scope(const scope_view& view, bool find_lines) {
  return std::make_unique<summarized_scope>(view, find_lines);
}

}  // namespace
}  // namespace vramledger

extern "C" [[gnu::visibility("default")]] const vramledger::assertion_api*
vramledger_assertion_api() {
  static constexpr vramledger::assertion_api api{.read_scope = vramledger::read_scope,
                                                 .kept_in_baseline = vramledger::kept_in_baseline,
                                                 .table_of_tests = vramledger::table_of_tests};
  return &api;
}
