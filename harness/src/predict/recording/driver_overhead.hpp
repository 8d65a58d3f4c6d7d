#pragma once

#include "common/data/case_spec.hpp"

// The memory that the driver holds in addition to the blocks: kernel stacks and loaded modules.

namespace vramledger {

// The driver's figures vary by this much between two runs of one program.
inline constexpr std::int64_t driver_noise = 4 * mib;

// None if the driver gives no figure for the process.
std::optional<std::int64_t> driver_overhead_of(const measurement& figures);
// The sum of the `overhead` operations in the script's setup.
std::int64_t driver_overhead_of(const script& recorded);

// Empty unless the program's overhead and context together have risen above its case's. They are
// compared only on the kind of card that the case was recorded on.
std::vector<stale_array> rise_of_driver_overhead(const case_spec& recorded,
                                                 const measured_run& run);

}  // namespace vramledger
