#pragma once

#include "watch/sources/cuda/cuda_state.hpp"
#include "watch/sources/cuda/cupti.hpp"

namespace vramledger {

// Call it once, before the first callback.
std::vector<wanted_callback> watched_callbacks(bool with_launches);
// A `launch_switch::setter`.
bool report_launches(bool reports) noexcept;

void CUPTIAPI on_cuda_callback(void* user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                               const void* data);

}  // namespace vramledger
