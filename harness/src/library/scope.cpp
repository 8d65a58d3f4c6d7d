#include "vramledger/scope.h"

#include <algorithm>
#include <limits>
#include <mutex>
#include <utility>

#include "data/process_facts.hpp"
#include "device/current_gpu.hpp"
#include "device/gpu_list.hpp"
#include "library/logger.hpp"
#include "library/scope_checks.hpp"
#include "library/watcher_link.hpp"
#include "report/terminal.hpp"
#include "summary/stack_naming.hpp"
#include "summary/summary.hpp"
#include "support/text.hpp"

struct vramledger_scope {
  vramledger::scope_sink* open = nullptr;
  bool find_lines = false;
  std::optional<vramledger::scope_result> result;
  std::string message;
};

namespace vramledger {
namespace {

// Given out when memory for a real one runs out.
vramledger_scope& unusable_scope() {
  static vramledger_scope scope;
  return scope;
}

void take_figures(const scope_view& view, void* user) {
  static std::mutex mutex;
  static symbolizer& symbols = *new symbolizer(symbolizer::of::this_process);
  const std::lock_guard lock(mutex);
  vramledger_scope& scope = *static_cast<vramledger_scope*>(user);
  scope_result result{.run = {.is_program = true}, .allocations = view.allocations};
  if (const std::string_view failure = view.process->failure.view(); !failure.empty())
    cut_short(result.run, std::string(failure));
  add_shortage_faults(result.run, view.figures->ran_out);
  if (result.run.cut_short) {
    scope.message = "GPU memory was not measured: " + result.run.faults.front();
    return;
  }
  stack_namer stacks(*view.stacks, symbols);
  result.run.figures =
      summarize(*view.figures, *view.ranges, 0, [&](stack_id stack, block_group& group) {
        result.libraries.push_back(stacks.caching_library_on(stack));
        if (scope.find_lines) stacks.name_group(stack, group);
      });
  scope.result = std::move(result);
}

template <class Use>
vramledger_status with_result(vramledger_scope* scope, Use use) {
  return guarded([&] {
    if (scope->open != nullptr)
      watcher()->close_scope(std::exchange(scope->open, nullptr), take_figures, scope);
    return scope->result ? use(*scope->result) : VRAMLEDGER_UNAVAILABLE;
  });
}

device_identity current_card() {
  const gpu_list found = find_gpus();
  const auto current =
      std::ranges::find(found.gpus, current_ordinal().value_or(0), &gpu_properties::ordinal);
  if (current == found.gpus.end())
    throw std::runtime_error("the current GPU is not in the driver's list");
  return identity_of_card(current->name, current->uuid, current->memory);
}

}  // namespace
}  // namespace vramledger

using namespace vramledger;

vramledger_scope* vramledger_scope_open(int find_lines) {
  auto* scope = new (std::nothrow) vramledger_scope{.find_lines = find_lines != 0};
  if (scope == nullptr) return &unusable_scope();
  guarded([&] {
    if (why_not_watching().empty()) scope->open = watcher()->open_scope(scope->find_lines);
    if (scope->open == nullptr)
      scope->message = "GPU memory cannot be measured: " +
                       (why_not_watching().empty() ? "the watcher failed" : why_not_watching());
    return VRAMLEDGER_OK;
  });
  return scope;
}

void vramledger_scope_end_step(vramledger_scope* scope) {
  if (scope->open != nullptr) watcher()->end_scope_step(scope->open);
}

vramledger_status vramledger_scope_figures(vramledger_scope* scope, vramledger_figures* answer) {
  return with_result(scope, [&](const scope_result& result) {
    const figures& taken = result.run.figures.taken_exact;
    *answer = {static_cast<int64_t>(taken.or_zero(number::peak)),
               static_cast<int64_t>(taken.or_zero(number::left)), result.allocations,
               taken[number::growth].value_or(std::numeric_limits<double>::quiet_NaN())};
    return VRAMLEDGER_OK;
  });
}

vramledger_status vramledger_scope_check(vramledger_scope* scope, vramledger_check which,
                                         int64_t bytes) {
  return with_result(scope, [&](const scope_result& result) {
    if (which == VRAMLEDGER_NO_GROWTH && result.run.figures.window == 0) {
      scope->message = "growth cannot be judged from " +
                       count_of(result.run.figures.steps, "step") + "; run at least 8";
      return VRAMLEDGER_MISUSE;
    }
    const std::vector<finding> findings = check_scope(result, which, bytes);
    scope->message = findings.empty() ? "" : "GPU memory:\n" + render_findings(findings, {});
    return findings.empty() ? VRAMLEDGER_OK : VRAMLEDGER_EXCEEDED;
  });
}

vramledger_status vramledger_scope_gate(vramledger_scope* scope, const char* name,
                                        const char* baselines, int update) {
  return with_result(scope, [&](const scope_result& result) {
    measured_run run = result.run;
    run.name = run.case_name = stored_form_of(trimmed(name));
    run.device = current_card();
    const verdict outcome =
        gate_scope(std::move(run), trimmed(baselines), update != 0, scope->message);
    if (outcome == verdict::pass) scope->message.clear();
    return outcome == verdict::pass   ? VRAMLEDGER_OK
           : outcome == verdict::fail ? VRAMLEDGER_EXCEEDED
                                      : VRAMLEDGER_UNAVAILABLE;
  });
}

const char* vramledger_scope_message(const vramledger_scope* scope) {
  return scope == &unusable_scope() ? "GPU memory cannot be measured: the host is out of memory"
                                    : scope->message.c_str();
}

void vramledger_scope_close(vramledger_scope* scope) {
  if (scope == nullptr || scope == &unusable_scope()) return;
  if (scope->open != nullptr)
    watcher()->close_scope(
        scope->open, [](const scope_view&, void*) {}, nullptr);
  delete scope;
}
