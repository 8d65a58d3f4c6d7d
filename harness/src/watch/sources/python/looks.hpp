#pragma once

#include <cstdint>

#include "watch/core/intake.hpp"
#include "watch/sources/python/cpython.hpp"

// Only Python code can tell what a tensor is for, and what keeps it alive. So now and then the main
// thread is made to take a "look" at the program's objects: see python/_vramledger_hooks/looks.py.

namespace vramledger {

// Call this once the interpreter's frames are being read.
void follow_looks(intake& in, const cpython& python);

}  // namespace vramledger

#pragma GCC visibility push(default)
extern "C" {

// The caller keeps both objects alive for ever. `code` is that of a model's `__call__`.
void vramledger_python_look_with(void* callable);
void vramledger_python_modules_run_in(void* code);
int vramledger_python_is_under_exec();
int vramledger_python_is_users_file(const char* file);

// A number that changes with each new peak. It is 0 if there is nothing to look at.
std::uint64_t vramledger_python_climbs();
// Whether to search the whole heap for models and optimizers.
int vramledger_python_wants_new_models();
// `rows` has an address, a `tensor_role` and a module for each tensor.
void vramledger_python_tensors(const std::uint64_t* rows, std::int64_t count);
void vramledger_python_module_name(std::uint64_t module, const char* name);

// Points `rows` to the pile, whether it is old, the address and the size of each `piled_block`, and
// returns their number. They are valid until the next call.
std::int64_t vramledger_python_take_piles(int is_ending, const std::uint64_t** rows);
// See `events::keeper`.
void vramledger_python_keeper(std::uint32_t pile, const char* path, int how,
                              std::int64_t view_bytes, std::int64_t viewed_bytes,
                              std::int64_t bytes_in_use);
}
#pragma GCC visibility pop
