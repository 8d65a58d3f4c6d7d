#include "vramledger/scope.h"

#include <algorithm>
#include <limits>
#include <mutex>
#include <utility>

#include "device/current_gpu.hpp"
#include "device/gpu_list.hpp"
#include "ledger/summary.hpp"
#include "library/logger.hpp"
#include "library/scope_checks.hpp"
#include "library/watcher_link.hpp"
#include "report/terminal.hpp"
#include "support/text.hpp"
#include "watch/call_site.hpp"

struct vramledger_scope {
  vramledger::watch_scope* open = nullptr;
  bool find_lines = false;
  std::optional<vramledger::scope_result> result;
  std::string message;
};

namespace vramledger {
namespace {

// Not the OpenACC and OpenMP runtimes: what they allocate are the user's own arrays.
constexpr auto caching_libraries =
    spellings("libcublas", "libcufft", "libcusolver", "libcusparse", "libcurand", "libcudnn",
              "libcutensor", "libnccl", "libnvshmem", "libc10", "libmpi");

// Given out when memory for a real one runs out.
vramledger_scope& unusable_scope() {
  static vramledger_scope scope;
  return scope;
}

std::string caching_library_of(const process_record& process, account_id site) {
  for (const std::string& library : libraries_of(process, site)) {
    if (std::ranges::any_of(caching_libraries,
                            [&](std::string_view name) { return library.starts_with(name); }))
      return library;
  }
  return "";
}

void take_figures(const scope_view& view, void* user) {
  static std::mutex mutex;
  static symbolizer& symbols = *new symbolizer(symbolizer::of::this_process);
  const std::lock_guard lock(mutex);
  vramledger_scope& scope = *static_cast<vramledger_scope*>(user);
  if (!view.process->failure.view().empty() || view.figures->blocks_lost != 0 ||
      view.process->ledger.blocks_lost != 0) {
    scope.message =
        "GPU memory was not measured: " + std::string(view.process->failure.view().empty()
                                                          ? "too many blocks are live"
                                                          : view.process->failure.view());
    return;
  }
  scope_result result{.run = {.is_program = true}, .allocations = view.allocations};
  result.run.figures = summarize(*view.figures, 0, [&](account_id site, block_group& group) {
    const account_id source = view.process_sites[site];
    result.libraries.push_back(caching_library_of(*view.process, source));
    if (scope.find_lines) name_group(group, describe_call_site(*view.process, source, symbols));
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
    run.name = run.case_name = trimmed(name);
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
