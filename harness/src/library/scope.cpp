// The C functions of scope.h. The watcher measures a scope, and the assertions module judges it.

#include "vramledger/scope.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "common/contract/assertion_api.hpp"
#include "library/logger.hpp"
#include "library/modules.hpp"
#include "library/watcher_link.hpp"
#include "script/devices/current_gpu.hpp"
#include "script/devices/gpu_list.hpp"

struct vramledger_scope {
  vramledger::scope_sink* open = nullptr;
  bool find_lines = false;
  std::unique_ptr<vramledger::closed_scope> result;  // null until it is closed, or if not measured
  std::string message;
  std::string summary;
};

namespace vramledger {
namespace {

// Returned when the host has no memory for a real scope.
vramledger_scope& unusable_scope() {
  static vramledger_scope scope;
  return scope;
}

constexpr const char* assertions_file_name = "libvramledger_assert.so";

const assertion_api* assertions() {
  static const auto* const api =
      load_module<assertion_api>(file_beside_library(assertions_file_name).c_str());
  return api;
}

struct scope_options {
  bool find_lines = true;
  bool skips_first_uses = false;
  bool starts_driver = true;
};

// Empty if scopes can be measured.
std::string why_unmeasurable(bool starts_driver) {
  const std::string& why_not = starts_driver ? why_not_watching() : why_not_loaded();
  if (!why_not.empty()) return why_not;
  return is_of_this_release(assertions()) ? "" : say_missing(assertions_file_name);
}

vramledger_scope* open_with(scope_options options) {
  auto* scope = new (std::nothrow) vramledger_scope{.find_lines = options.find_lines};
  if (scope == nullptr) return &unusable_scope();
  guarded([&] {
    const std::string why_not = why_unmeasurable(options.starts_driver);
    if (why_not.empty()) scope->open = watcher()->open_scope(options.skips_first_uses);
    if (scope->open == nullptr)
      scope->message =
          "GPU memory cannot be measured: " + (why_not.empty() ? "the watcher failed" : why_not);
    return VRAMLEDGER_OK;
  });
  return scope;
}

void end_measuring(vramledger_scope& scope) {
  const scope_view view = watcher()->close_scope(std::exchange(scope.open, nullptr));
  if (!view.owner) return;
  std::unique_ptr<closed_scope> closed = assertions()->read_scope(view, scope.find_lines);
  if (const std::string why = closed->why_unmeasured(); !why.empty()) {
    scope.message = "GPU memory was not measured: " + why;
    return;
  }
  scope.result = std::move(closed);
}

vramledger_status store_answer(vramledger_scope* scope, scope_answer answer) {
  scope->message = std::move(answer.message);
  scope->summary = std::move(answer.summary);
  return answer.status;
}

template <class Use>
vramledger_status with_result(vramledger_scope* scope, Use use) {
  return guarded([&] {
    if (scope->open != nullptr) end_measuring(*scope);
    return scope->result ? use(*scope->result) : VRAMLEDGER_UNAVAILABLE;
  });
}

// Each test asks, and the driver is slow to describe a card.
device_identity current_card() {
  static std::mutex mutex;
  static gpu_list& found = *new gpu_list;
  const std::lock_guard lock(mutex);
  if (found.gpus.empty()) found = find_gpus();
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
  return open_with({.find_lines = find_lines != 0});
}

vramledger_scope* vramledger_scope_open_for_peak() {
  return open_with({.skips_first_uses = true});
}

void vramledger_scope_end_step(vramledger_scope* scope) {
  if (scope->open != nullptr) watcher()->end_scope_step(scope->open);
}

vramledger_status vramledger_scope_figures(vramledger_scope* scope, vramledger_figures* answer) {
  return with_result(scope, [&](const closed_scope& result) {
    *answer = result.totals();
    return VRAMLEDGER_OK;
  });
}

vramledger_status vramledger_scope_check(vramledger_scope* scope, vramledger_check which,
                                         int64_t bytes) {
  return with_result(scope, [&](const closed_scope& result) {
    return store_answer(scope, result.check(which, bytes));
  });
}

vramledger_status vramledger_scope_gate(vramledger_scope* scope, const char* name,
                                        const char* baselines, int update) {
  return with_result(scope, [&](const closed_scope& result) {
    return store_answer(
        scope, result.gate(trimmed(name), current_card(), trimmed(baselines), update != 0));
  });
}

vramledger_status vramledger_scope_gate_peak(vramledger_scope* scope, const char* program,
                                             const char* test, const char* baselines, int update) {
  return with_result(scope, [&](const closed_scope& result) {
    return store_answer(scope,
                        result.gate_peak(program, test, current_card(), baselines, update != 0));
  });
}

const char* vramledger_scope_message(const vramledger_scope* scope) {
  return scope == &unusable_scope() ? "GPU memory cannot be measured: the host is out of memory"
                                    : scope->message.c_str();
}

void vramledger_scope_close(vramledger_scope* scope) {
  if (scope == nullptr || scope == &unusable_scope()) return;
  if (scope->open != nullptr) watcher()->close_scope(scope->open);
  delete scope;
}

// These are for the Python package alone, which always comes with its own copy of the library.
extern "C" {

VRAMLEDGER_API vramledger_scope* vramledger_scope_open_(int skips_first_uses, int starts_driver) {
  return open_with(
      {.skips_first_uses = skips_first_uses != 0, .starts_driver = starts_driver != 0});
}

VRAMLEDGER_API void vramledger_scope_pause_(vramledger_scope* scope, int begins) {
  if (scope->open != nullptr) watcher()->pause_scope(scope->open, begins != 0);
}

VRAMLEDGER_API int64_t vramledger_scope_forget_(vramledger_scope* scope, const uint64_t* addresses,
                                                size_t count) {
  return scope->open != nullptr ? watcher()->forget_in_scope(scope->open, addresses, count) : 0;
}

VRAMLEDGER_API int64_t vramledger_scope_size_of_(vramledger_scope* scope, uint64_t address) {
  return scope->open != nullptr ? watcher()->size_in_scope(scope->open, address) : 0;
}

VRAMLEDGER_API vramledger_status vramledger_scope_kept_(vramledger_scope* scope, const char* name,
                                                        const char* baselines) {
  if (scope->open == nullptr) return VRAMLEDGER_UNAVAILABLE;
  return guarded([&] {
    return store_answer(scope, assertions()->kept_in_baseline(name, current_card(), baselines));
  });
}

VRAMLEDGER_API vramledger_status vramledger_scope_judge_(vramledger_scope* scope,
                                                         const test_request* terms) {
  return with_result(scope, [&](const closed_scope& result) {
    return store_answer(
        scope, result.judge(*terms, terms->name != nullptr ? current_card() : device_identity{}));
  });
}

VRAMLEDGER_API const char* vramledger_scope_summary_(const vramledger_scope* scope) {
  return scope->summary.c_str();
}

// Valid until the thread's next call.
VRAMLEDGER_API const char* vramledger_table_of_tests_(const char* rows) {
  thread_local std::string table;
  table.clear();
  guarded([&] {
    if (is_of_this_release(assertions())) table = assertions()->table_of_tests(rows);
    return VRAMLEDGER_OK;
  });
  return table.c_str();
}
}
