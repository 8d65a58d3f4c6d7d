#pragma once

#include <cstdint>
#include <optional>

namespace vramledger {

// The sum of the terms that vramledger_count has declared; none until there is one.
std::optional<std::int64_t> counted_bytes();

}  // namespace vramledger
