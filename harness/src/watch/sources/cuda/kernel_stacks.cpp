// The driver reserves the largest stack that any kernel needs for every thread that the card can
// run, and keeps it. Readings show that memory, and these two rules show its cause.

#include "common/contract/watch_settings.hpp"
#include "watch/sources/cuda/driver_call.hpp"
#include "watch/sources/cuda/driver_queries.hpp"

namespace vramledger {
namespace {

// A bare context has this much for each thread already.
constexpr std::int64_t default_stack = kib;

void note_stack(intake& in, cuda_state& cuda, std::uint64_t context, std::string_view kernel,
                std::int64_t bytes) {
  if (bytes <= default_stack || !cuda.gpus.knows(context)) return;
  const device_id device = cuda.gpus.of_context(in, context);
  const std::int64_t threads = in.facts().cards[device].resident_threads;
  in.emit(events::kernel_stack{.device = device,
                               .kernel = kernel,
                               .bytes_of_a_thread = bytes,
                               .bytes_of_all_threads = (bytes - default_stack) * threads});
}

void set_limit(const driver_call& call) {
  const auto& params = call.params<cuCtxSetLimit_params>();
  if (params.limit != CU_LIMIT_STACK_SIZE) return;
  note_stack(call.in, call.cuda, id_of(call.data.context), "",
             static_cast<std::int64_t>(std::min<std::size_t>(params.value, gib)));
}

}  // namespace

[[gnu::cold, gnu::noinline]] void ask_about_stack(cuda_state& cuda,
                                                  const CUpti_CallbackData& launch,
                                                  std::uint64_t kernel) {
  if (!is_under_exec()) return;
  const std::uint64_t context = id_of(launch.context);
  const std::int64_t bytes = stack_of_kernel(kernel, context);
  if (bytes <= default_stack) return;
  with_intake([&](intake& in) {
    note_stack(in, cuda, context, launch.symbolName != nullptr ? launch.symbolName : "(unnamed)",
               bytes);
  });
}

void add_stack_rules(call_rules& rules) {
  VRAMLEDGER_RULE(cuCtxSetLimit, none, set_limit);
}

}  // namespace vramledger
