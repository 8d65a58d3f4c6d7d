#pragma once

#include "watch/sources/python/cpython.hpp"

namespace vramledger {

// Loads the hooks into an interpreter that has not run the launcher's `sitecustomize`. Call it as
// the driver starts, outside the watcher. If it fails, the pools that need hooks stay blind.
// With a second Python thread alive they come later, and a pool that is in use by then is blind
// too.
void load_hooks_late(const cpython& python) noexcept;

}  // namespace vramledger
