#include "library/counting.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "common/base/limits.hpp"
#include "library/logger.hpp"
#include "library/watcher_link.hpp"

namespace vramledger {
namespace {

std::mutex terms_mutex;

// Never destroyed, since a program may count in its own static destructors.
std::map<std::string, std::int64_t>& counted_terms() {
  static auto& terms = *new std::map<std::string, std::int64_t>;
  return terms;
}

}  // namespace

std::optional<std::int64_t> counted_bytes() {
  const std::lock_guard lock(terms_mutex);
  std::optional<std::int64_t> sum;
  for (const auto& [name, bytes] : counted_terms())
    sum = std::min(sum.value_or(0) + bytes, limits::bytes);
  return sum;
}

}  // namespace vramledger

using namespace vramledger;

vramledger_status vramledger_count(const char* term, int64_t bytes) {
  return guarded([&] {
    const std::string name = trimmed(term);
    if (bytes < 0 || bytes > limits::bytes) {
      return misuse(fmt::format(
          "the term \"{}\" is counted as {} bytes; compute it in 64-bit integers", name, bytes));
    }
    if (const watch_api* api = watcher()) api->count(name.c_str(), bytes);
    const std::lock_guard lock(terms_mutex);
    counted_terms()[name] = bytes;
    return VRAMLEDGER_OK;
  });
}

void vramledger_label(const void* pointer, const char* name) {
  guarded([&] {
    if (const watch_api* api = watcher()) api->label(pointer, trimmed(name).c_str());
    return VRAMLEDGER_OK;
  });
}

void vramledger_pool_alloc(const void* pointer, int64_t bytes) {
  vramledger_pool_alloc_in("", -1, pointer, bytes);
}

void vramledger_pool_free(const void* pointer) {
  vramledger_pool_free_in("", -1, pointer);
}

void vramledger_pool_alloc_in(const char* pool, int device, const void* pointer, int64_t bytes) {
  if (bytes < 0 || bytes > limits::bytes)
    return log_message(VRAMLEDGER_WARNING,
                       "vramledger_pool_alloc was given a size that no block has");
  if (const watch_api* api = watcher())
    api->pool_alloc(pool != nullptr ? pool : "", device, pointer, bytes);
}

void vramledger_pool_free_in(const char* pool, int device, const void* pointer) {
  if (const watch_api* api = watcher())
    api->pool_free(pool != nullptr ? pool : "", device, pointer);
}
