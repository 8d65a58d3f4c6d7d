#pragma once

#include "data/measurement.hpp"
#include "watch/symbols.hpp"

namespace vramledger {

struct call_site {
  std::string name;  // the user's function, or the library if the stack has none
  std::string
      place;  // "exchange_halo (halo.cu:41)", with its caller and the library it went through
};

call_site describe_call_site(const process_record& process, account_id site, symbolizer& symbols);

// Gives a group its call site. A label that the program gave it stays its name.
void name_group(block_group& group, const call_site& site);

// The file names of the libraries on a site's stack, innermost first.
std::vector<std::string> libraries_of(const process_record& process, account_id site);

}  // namespace vramledger
