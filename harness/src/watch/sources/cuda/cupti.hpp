#pragma once

#include <cupti.h>

#include <cstdint>
#include <vector>

// The watcher's use of CUPTI, which is loaded and not linked, so that its absence gets a message
// and NVTX still works.

namespace vramledger {

struct wanted_callback {
  CUpti_CallbackDomain domain;
  CUpti_CallbackId id;
};

// Null, or why it cannot.
const char* subscribe_to_cupti(CUpti_CallbackFunc callback,
                               const std::vector<wanted_callback>& wanted);
bool enable_callback(const wanted_callback& callback, bool is_on) noexcept;
bool is_cupti_still_subscribed();

// Throws if CUPTI does not know the context.
int ordinal_of_context(std::uint64_t context);

}  // namespace vramledger
