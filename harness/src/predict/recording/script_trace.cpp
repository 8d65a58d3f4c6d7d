#include "predict/recording/script_trace.hpp"

#include <map>

#include "ledger/private_ledger.hpp"
#include "script/devices/model_device.hpp"
#include "script/language/runner.hpp"

namespace vramledger {
namespace {

class script_tracer final : public event_sink {
 public:
  void take(const event& what) override {
    if (const auto* taken = std::get_if<events::acquire>(&what)) add_block(*taken);
    if (const auto* released = std::get_if<events::release>(&what)) remove_block(released->key);
    if (const auto* edge = std::get_if<events::step>(&what);
        edge != nullptr && *edge == events::step::begins)
      ++trace.steps;
  }

  block_trace trace;

 private:
  void add_block(const events::acquire& taken) {
    if (!counts_bytes(taken.measure) || taken.origin.name == script_pool_name) return;
    const memory_kind kind = kind_of(taken.measure, taken.backed);
    const auto [site, is_new] =
        sites_.try_emplace({std::string(taken.origin.name), kind}, trace.sites.size());
    if (is_new) trace.sites.push_back({.label = site->first.first, .kind = kind});
    trace.events.push_back(
        {.site = site->second, .bytes = taken.bytes, .steps_begun = trace.steps});
    live_[{taken.key.address, taken.key.space}] = trace.events.back();
  }

  void remove_block(const block_key& key) {
    if (const auto gone = live_.extract({key.address, key.space}))
      trace.events.push_back(
          {.site = gone.mapped().site, .bytes = -gone.mapped().bytes, .steps_begun = trace.steps});
  }

  std::map<std::pair<std::string, memory_kind>, std::uint32_t> sites_;
  std::map<std::pair<std::uint64_t, id_space>, trace_event> live_;
};

}  // namespace

block_trace trace_of_script(const case_spec& spec) {
  model_device model(load_model_profile(default_model), model_device::capacity::unlimited);
  private_ledger own;  // for its ranges
  script_tracer tracer;
  execute_script(spec, model,
                 {tracer, own.ranges, [](gauge) { return std::optional<std::int64_t>(); }}, {});
  return std::move(tracer.trace);
}

}  // namespace vramledger
