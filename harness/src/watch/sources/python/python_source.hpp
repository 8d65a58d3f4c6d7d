#pragma once

#include <cstdint>

namespace vramledger {

// From now on blocks get their Python frames, if the process has an interpreter.
void watch_python() noexcept;

}  // namespace vramledger

// What python/_vramledger_hooks calls. `device` is CUDA's number, or negative. `frames` has a
// function, a file and a line number on three lines for each, innermost first; with null they are
// the calling thread's. Until CUDA has started, those up to `step` have no effect.
#pragma GCC visibility push(default)
extern "C" {

void vramledger_python_alloc(const char* pool, int device, std::uint64_t address,
                             std::int64_t bytes, const char* frames);
// A block that came and went between two samples. Which of them is noticed depends on what ran
// before, so to a test it is a first use.
void vramledger_python_spike(const char* pool, int device, std::int64_t bytes, int is_tuning,
                             const char* frames);
void vramledger_python_free(const char* pool, std::uint64_t address);
// What the calling thread takes from the driver is this pool's memory, until it passes null.
void vramledger_python_grow(const char* pool);
// The program is done with a block of the driver's, which this pool will free later.
void vramledger_python_retire(const char* pool, std::uint64_t address);
void vramledger_python_lose(const char* pool);
void vramledger_python_refusal(int device, std::int64_t bytes, const char* frames);
// torch.compile's choice for one matrix product. A later one of the same name replaces it.
void vramledger_python_padding(const char* name, std::int64_t bytes, int is_padded);
void vramledger_python_step();

int vramledger_python_is_watching();
int vramledger_python_is_sampling_xla();
void vramledger_python_hooks_are_loaded();
// On every thread and from the start. Until its pool grows, CuPy is known to be using none.
void vramledger_python_follows_cupy();
// If the watcher cannot read frames, each function that tunes makes itself the calling thread's one
// frame while it runs. The caller keeps the text for ever, and gets the one that it replaces.
int vramledger_python_reads_frames();
int vramledger_python_is_tuning_code(const char* file, const char* function);
const char* vramledger_python_swap_frame(const char* frame);
void vramledger_python_profiler_started();
// XLA's pool has no callbacks, so the main thread is made to call this now and then. The caller
// keeps it alive for ever.
void vramledger_python_sample_xla_with(void* callable);
}
#pragma GCC visibility pop
