#include "watch/sources/cuda/callbacks.hpp"

#include <algorithm>
#include <array>

#include "watch/sources/cuda/driver_call.hpp"

namespace vramledger {
namespace {

// Plain data, since calls come during exit too. Ids with no rule are never enabled.
std::array<call_rule, 1024> rules_by_id;
// A resource's callback comes in the middle of a call, while the driver may hold its locks.
thread_local bool is_inside_the_driver = false;

void on_module(intake& in, cuda_state& cuda, bool is_loaded, const CUpti_ResourceData& data) {
  const std::uint64_t context = id_of(data.context);
  // The driver's own modules come before their context is announced.
  if (!cuda.gpus.knows(context)) return;
  const auto& module = *static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
  const block_key key = cuda.key_within(context, id_space::module, module.moduleId);
  if (!is_loaded) {
    cuda.kernels.forget_handles();
    return in.emit(events::release{key});
  }
  in.use_device(cuda.gpus.of_context(in, context));
  in.emit(events::acquire{.key = key, .measure = gauge::modules, .context = context});
}

[[gnu::noinline]] void on_resource(cuda_state& cuda, CUpti_CallbackId id,
                                   const CUpti_ResourceData& data) {
  is_inside_the_driver = true;
  with_intake([&](intake& in) {
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED)
      return on_context_created(in, cuda, id_of(data.context));
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
      return on_context_ending(in, cuda, id_of(data.context));
    on_module(in, cuda, id == CUPTI_CBID_RESOURCE_MODULE_LOADED, data);
  });
  is_inside_the_driver = false;
}

bool needs_watcher_on_entry(const call_rule& rule) {
  return rule.on_entry != nullptr || rule.effect == memory_effect::frees ||
         rule.effect == memory_effect::ends_context;
}

void begin_call(cuda_state& cuda, const call_rule& rule) {
  if (rule.effect != memory_effect::none) cuda.gpus.call_began();
}

[[gnu::noinline]] void prepare_and_begin_call(cuda_state& cuda, const call_rule& rule,
                                              const CUpti_CallbackData& data) {
  with_intake([&](intake& in) {
    if (rule.on_entry != nullptr)
      rule.on_entry({.in = in,
                     .cuda = cuda,
                     .data = data,
                     .has_per_thread_default_stream = rule.has_per_thread_default_stream});
    // What a launch has added since the last reading must be seen before the level falls.
    if (rule.effect == memory_effect::frees) in.read_driver_if_due();
    if (rule.effect == memory_effect::ends_context) in.read_driver();
  });
  begin_call(cuda, rule);
}

// Each branch ends in its one call, so that the callback needs no stack frame.
void on_call_entry(cuda_state& cuda, const call_rule& rule, const CUpti_CallbackData& data) {
  *data.correlationData = latest_call_time();
  if (needs_watcher_on_entry(rule)) return prepare_and_begin_call(cuda, rule, data);
  begin_call(cuda, rule);
}

// A context that is older than our subscription is first seen here, when it allocates.
void follow_current_context(intake& in, cards& gpus, memory_effect effect, std::uint64_t context) {
  if (context == 0 || effect == memory_effect::ends_context) return;
  if (effect == memory_effect::allocates || gpus.knows(context))
    in.use_device(gpus.of_context(in, context));
}

[[gnu::flatten, gnu::noinline]] void on_call_exit(cuda_state& cuda, const call_rule& rule,
                                                  const CUpti_CallbackData& data) {
  const CUresult result = *static_cast<const CUresult*>(data.functionReturnValue);
  const bool succeeded = result == CUDA_SUCCESS;
  const bool allocated = succeeded && rule.effect == memory_effect::allocates;
  const driver_answer answer =
      succeeded && rule.ask_driver != nullptr ? rule.ask_driver(data) : driver_answer{};
  std::uint64_t new_kernel = 0;
  with_intake([&](intake& in) {
    if (rule.effect != memory_effect::none) cuda.gpus.call_ended();
    if (succeeded) follow_current_context(in, cuda.gpus, rule.effect, id_of(data.context));
    cuda.gpus.settle(in);
    if (allocated) cuda.catch_up(in);  // or the peak would hold what is gone
    if (const auto handler = succeeded ? rule.on_success : rule.on_failure)
      handler({.in = in,
               .cuda = cuda,
               .data = data,
               .has_per_thread_default_stream = rule.has_per_thread_default_stream,
               .result = result,
               .answer = answer});
    cuda.gpus.settle(in);  // the call may have named another card
    if (allocated) in.read_driver_if_due();
    new_kernel = cuda.kernels.take_newest();
  });
  if (new_kernel != 0) [[unlikely]]
    ask_about_stack(cuda, data, new_kernel);
}

[[gnu::noinline]] void on_fatal_error() {
  with_intake([](intake& in) {
    in.facts().fail("events were lost: CUPTI stopped on a fatal error. Run it again");
  });
}

}  // namespace

std::vector<wanted_callback> watched_callbacks(bool with_launches) {
  call_rules rules;
  for (const auto add_rules :
       {add_plain_memory_rules, add_ordered_memory_rules, add_shared_memory_rules, add_graph_rules,
        add_object_rules, add_context_rules})
    add_rules(rules);
  if (with_launches) {
    add_launch_rules(rules);
    add_kernel_node_rules(rules);
    add_stack_rules(rules);
  }
  // Only the driver's calls: the runtime's would count twice.
  std::vector<wanted_callback> callbacks{
      {CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR},
      {CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED},
      {CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING},
      {CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED},
      {CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING}};
  for (const call_rule& rule : rules) {
    rules_by_id.at(rule.id) = rule;
    callbacks.push_back({CUPTI_CB_DOMAIN_DRIVER_API, rule.id});
  }
  return callbacks;
}

bool report_launches(bool reports) noexcept {
  const cuda_state* cuda = followed_cuda_state;
  if (cuda == nullptr || cuda->is_exiting) return true;
  if (is_inside_the_driver) return false;
  call_rules rules;
  with_intake([&](intake&) { add_launch_rules(rules); });
  const bool succeeded = std::ranges::all_of(rules, [&](const call_rule& rule) {
    return enable_callback({CUPTI_CB_DOMAIN_DRIVER_API, rule.id}, reports);
  });
  // If they cannot be turned off, they only go on costing what they did.
  if (!succeeded && reports) {
    with_intake([](intake& in) {
      in.facts().fail("events were lost: CUPTI would not report launches. Run it again");
    });
  }
  return true;
}

void CUPTIAPI on_cuda_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                               const void* data) {
  cuda_state* cuda = followed_cuda_state.load(std::memory_order_acquire);
  if (cuda == nullptr ||
      cuda->unwatched_thread.load(std::memory_order_relaxed) == __builtin_thread_pointer())
    return;
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API) [[unlikely]] {
    if (domain == CUPTI_CB_DOMAIN_STATE) return on_fatal_error();
    return on_resource(*cuda, id, *static_cast<const CUpti_ResourceData*>(data));
  }
  if (id >= rules_by_id.size()) return;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite == CUPTI_API_ENTER) return on_call_entry(*cuda, rules_by_id[id], call);
  on_call_exit(*cuda, rules_by_id[id], call);
}

}  // namespace vramledger
