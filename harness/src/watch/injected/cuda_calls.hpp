#pragma once

#include <cupti.h>

#include <utility>
#include <vector>

namespace vramledger {

std::vector<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> watched_callbacks();

void CUPTIAPI on_cuda_event(void* user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void* data);

}  // namespace vramledger
