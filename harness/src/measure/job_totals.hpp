#pragma once

#include <span>

#include "common/data/measured_run.hpp"
#include "common/data/process_facts.hpp"

namespace vramledger {

// Where several of a run's entries share a card, gives the first of them their `card_total`.
// `processes` has the facts of each entry's process.
void add_card_totals(std::span<measured_run> entries,
                     std::span<const process_facts* const> processes);

}  // namespace vramledger
