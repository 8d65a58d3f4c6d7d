#pragma once

namespace vramledger {

// For each file that it opens, libbacktrace also reads the debug information of all libraries that
// its own process has loaded. Where libc's is installed, that is much of a short `exec`.
// While this is set, a program that links module_listing.cpp lists only itself.
inline thread_local bool lists_only_the_program = false;

}  // namespace vramledger
