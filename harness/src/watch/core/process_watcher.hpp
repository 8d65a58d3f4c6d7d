#pragma once

// The one watcher of this process. It is never destroyed: frees come as late as the last static
// destructor. A forked child leaves its parent's behind, and starts its own.

namespace vramledger {

// Says that the process came to a proper end, if it has a watcher.
void mark_end_of_process() noexcept;

}  // namespace vramledger
