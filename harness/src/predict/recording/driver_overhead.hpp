#pragma once

#include "common/data/case_spec.hpp"

// What the driver holds beside the blocks: kernel stacks, modules, and what libraries load.

namespace vramledger {

// The driver's figures vary by this much between two runs of one program.
inline constexpr std::int64_t driver_noise = 4 * mib;

// None if the driver gives no figure for the process.
std::optional<std::int64_t> driver_overhead_of(const measurement& figures);
// The `overhead` of its setup.
std::int64_t driver_overhead_of(const script& recorded);

// Empty unless a program's part, with its context, has risen above its case's. Only the kind of
// card that it was recorded on can tell.
std::vector<stale_array> rise_of_driver_overhead(const case_spec& recorded,
                                                 const measured_run& run);

}  // namespace vramledger
