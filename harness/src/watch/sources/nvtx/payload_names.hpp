#pragma once

#include <span>
#include <string>

#include "watch/sources/nvtx/payload_schemas.hpp"

namespace vramledger {

// The first message among an event's payloads, or else the first schema's name, or else the first
// payload that is just a text. What does not fit its schema gives none. Call it inside the watcher.
std::string name_of_event(const payload_schemas& schemas, const void* domain,
                          std::span<const nvtx_payload::payload> payloads);

}  // namespace vramledger
