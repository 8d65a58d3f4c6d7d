#pragma once

#include <cstdint>

// What a program tells us itself, through libvramledger.

namespace vramledger::library_source {

void push_range(const char* name);
void pop_range();
void mark_step(bool begins);
void count(const char* term, std::int64_t bytes);
void label(const void* pointer, const char* name);
void pool_alloc(const char* pool, int device, const void* pointer, std::int64_t bytes);
void pool_free(const char* pool, int device, const void* pointer);

}  // namespace vramledger::library_source
