#pragma once

#include "measure/summary/account_figures.hpp"
#include "measure/summary/joined_accounts.hpp"
#include "measure/summary/pile_finder.hpp"
#include "measure/summary/stack_naming.hpp"

// From the ledger's sites, each one call stack in one range, to a program's lines.

namespace vramledger {

struct site_figures {
  // Takes in another's blocks, and keeps its own names.
  void absorb(const site_figures& other, const account_reader& reader);

  joined_account accounts;
  block_group group;
  std::size_t stacks = 1;  // how many it stands for
};

void name_sites(std::vector<site_figures>& sites, stack_namer& namer, const pile_finder& piles);

// A rare leak may be spread over a line's stacks. The stack that is shown is the one that tells
// most.
void join_stacks_of_each_line(std::vector<site_figures>& sites, const account_reader& reader);

}  // namespace vramledger
