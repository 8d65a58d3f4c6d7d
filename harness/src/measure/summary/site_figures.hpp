#pragma once

#include "measure/summary/account_figures.hpp"
#include "measure/summary/joined_accounts.hpp"
#include "measure/summary/pile_finder.hpp"
#include "measure/summary/stack_naming.hpp"

// Turns the ledger's sites, each of them one call stack in one range, into a program's source
// lines.

namespace vramledger {

struct site_figures {
  // Adds another site's blocks, and keeps this site's names.
  void absorb(const site_figures& other, const account_reader& reader);

  joined_account accounts;
  block_group group;
  std::size_t stacks = 1;  // how many call stacks have been joined into it
};

// Gives each site its name and its source line.
void name_sites(std::vector<site_figures>& sites, stack_namer& namer, const pile_finder& piles);

// Joins the sites that share a line, since a rare leak may be spread over its stacks. The stack
// that reports show is one that leaks, or else the largest.
void join_stacks_of_each_line(std::vector<site_figures>& sites, const account_reader& reader);

}  // namespace vramledger
