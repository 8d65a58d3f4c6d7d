#include "measure/script_run.hpp"

#include <fmt/core.h>

#include "common/support/error.hpp"
#include "ledger/private_ledger.hpp"
#include "measure/explain/explain.hpp"
#include "measure/summary/summary.hpp"
#include "script/devices/model_device.hpp"
#include "script/language/script.hpp"
#include "script/language/workspace.hpp"

namespace vramledger {
namespace {

// A script that exceeds one of the ledger's limits is bad input, so this stops it with an error.
class limited_sink final : public event_sink {
 public:
  explicit limited_sink(ledger& target) : ledger_(target) {}

  void take(const event& what) override {
    ledger_.take(what);
    const shortages& ran_out = ledger_.state().ran_out;
    if (ran_out.of_live_blocks != 0) refuse_more_live_blocks();
    if (ran_out.of_accounts != 0) {
      throw value_error(
          fmt::format("more than the limit of {} arrays and ranges have figures of their own",
                      limits::accounts),
          "Use fewer names, or one name that holds an expression");
    }
  }

 private:
  ledger& ledger_;
};

}  // namespace

script_run run_script(const case_spec& spec, device& gpu, const script_options& options) {
  const script& played = *spec.operations;
  // A script with no steps is charted over its launches and allocations.
  private_ledger own({.plan = {.steps = played.steps, .warmup = played.warmup},
                      .sizes = gpu.sizes(),
                      .counts_launches = played.steps == 0,
                      .explains = options.explains});
  limited_sink sink(own.sink);
  const auto level_of = [&](gauge measure) { return own.sink.level(0, measure); };
  script_run run = execute_script(spec, gpu, {sink, own.ranges, level_of}, options);
  run.result.figures = summarize(*own.state, *own.range_rows, 0, {.search = {.finds_loop = false}});
  std::erase_if(run.result.figures.gauges, [](const auto& entry) {
    return presence_of(entry.first) == gauge_traits::presence::in_programs;
  });
  run.result.figures.window_error = 0;  // a script's cuts meet its windows exactly
  // A script needs no `step_peak`, since the peaks of its ranges say the same.
  for (auto& [measure, values] : run.result.figures.gauges) values[number::step_peak].reset();
  run.result.explained = explain_run({.state = *own.state, .ranges = *own.range_rows}, run.result);
  return run;
}

script_run predict(const case_spec& spec, model_profile card, const script_options& options) {
  if (spec.recorded) card.context = std::max(card.context, spec.recorded->context);
  model_device model(std::move(card), model_device::capacity::unlimited);
  return run_script(spec, model, options);
}

}  // namespace vramledger
