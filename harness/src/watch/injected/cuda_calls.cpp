#include "watch/injected/cuda_calls.hpp"

#include "watch/injected/cuda_call.hpp"

namespace vramledger {
namespace {

std::array<const call_rule*, CUPTI_DRIVER_TRACE_CBID_SIZE> rules_by_id;

void context_created(tracker& state, watched_thread& thread, std::uint64_t context) {
  thread.device = state.gpus().of_context(context);
  state.acquire(thread, {gauge::contexts}, id_space::context, {.address = context});
}

void context_ending(tracker& state, std::uint64_t context) {
  state.release({id_space::context, context});
  state.reclaim(context);
  state.gpus().forget_context(context);
}

void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  tracker::if_running([&](tracker& state, watched_thread& thread) {
    const std::uint64_t context = id_of(data.context);
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) return context_created(state, thread, context);
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) return context_ending(state, context);
    // The driver's own modules come before their context is announced.
    if (!state.gpus().knows(context)) return;
    const std::uint64_t module =
        context +
        (std::uint64_t{
             static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor)->moduleId}
         << 40U);
    if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
      state.release({id_space::module, module});
      return;
    }
    thread.device = state.gpus().of_context(context);
    state.acquire(thread, {gauge::modules}, id_space::module,
                  {.address = module, .context = context});
  });
}

void on_enter(tracker& running, const call_rule& rule, const CUpti_CallbackData& data) {
  *data.correlationData = running.last_serial();
  if (rule.changes == effect::none && rule.note == nullptr) return;
  if (rule.changes != effect::none) running.gpus().call_began();
  // What a launch has added since the last reading must be seen before the level falls.
  if (rule.changes < effect::gives_back && rule.note == nullptr) return;
  tracker::with([&](tracker& state, watched_thread& thread) {
    if (rule.note != nullptr) *data.correlationData = rule.note(state, data.functionParams);
    if (rule.changes == effect::gives_back) state.read_driver_if_due(thread, 1);
    if (rule.changes == effect::ends_context) state.read_driver(thread, 1);
  });
}

[[gnu::flatten]] void on_exit(const call_rule& rule, const CUpti_CallbackData& data) {
  const CUresult result = *static_cast<const CUresult*>(data.functionReturnValue);
  tracker::with([&](tracker& state, watched_thread& thread) {
    if (rule.changes != effect::none) state.gpus().call_ended();
    const bool succeeded = result == CUDA_SUCCESS;
    if (succeeded && data.context != nullptr && rule.changes != effect::ends_context) {
      // A context that is older than our subscription is met here.
      if (rule.changes == effect::takes || state.gpus().knows(id_of(data.context)))
        thread.device = state.gpus().of_context(id_of(data.context));
    }
    state.gpus().settle();
    if (const auto handler = succeeded ? rule.on_success : rule.on_failure)
      handler({state, thread, data, rule.per_thread_stream, result});
    state.gpus().settle();
    if (succeeded && rule.changes == effect::takes) state.read_driver_if_due(thread, 0);
  });
}

}  // namespace

std::vector<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> watched_callbacks() {
  std::vector<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> callbacks{
      {CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR},
      {CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED},
      {CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING},
      {CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED},
      {CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING}};
  for (const call_rule& rule : call_rules()) {
    rules_by_id[rule.id] = &rule;
    callbacks.emplace_back(CUPTI_CB_DOMAIN_DRIVER_API, rule.id);
  }
  return callbacks;
}

void CUPTIAPI on_cuda_event(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void* data) {
  tracker* running = tracker::running();
  if (running == nullptr) return;
  if (domain == CUPTI_CB_DOMAIN_STATE) {
    return tracker::with([](tracker& state, watched_thread&) {
      state.fail("events were lost: CUPTI stopped on a fatal error. Run it again");
    });
  }
  if (domain == CUPTI_CB_DOMAIN_RESOURCE)
    return on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
  const call_rule* rule = id < rules_by_id.size() ? rules_by_id[id] : nullptr;
  if (rule == nullptr) return;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite == CUPTI_API_ENTER) return on_enter(*running, *rule, call);
  on_exit(*rule, call);
}

}  // namespace vramledger
