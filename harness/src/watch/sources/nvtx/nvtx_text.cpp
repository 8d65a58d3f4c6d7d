#include "watch/sources/nvtx/nvtx_text.hpp"

#include <bit>
#include <cstring>
#include <set>

#include "common/base/limits.hpp"
#include "common/base/utf8.hpp"

namespace vramledger {

std::string_view nvtx_text(const char* text, std::string&) {
  return text != nullptr ? std::string_view(text, strnlen(text, limits::name_bytes)) : "";
}

// The C library's conversions follow the program's locale, which is often plain "C".
std::string_view nvtx_text(const wchar_t* text, std::string& storage) {
  for (; text != nullptr && *text != 0 && storage.size() < limits::name_bytes; ++text)
    append_as_utf8(storage, std::bit_cast<std::uint32_t>(*text));
  return storage;
}

namespace {

struct registered_texts {
  std::set<std::string> texts;
  std::set<const void*> handles;
};

// Used inside the watcher, and never destroyed.
registered_texts& registered() {
  static auto& known = *new registered_texts;
  return known;
}

}  // namespace

void* handle_for_text(std::string_view text) {
  void* handle = const_cast<std::string*>(&*registered().texts.emplace(text).first);
  registered().handles.insert(handle);
  return handle;
}

bool is_handle_of_text(const void* handle) {
  return registered().handles.contains(handle);
}

std::string_view text_of_handle(const void* handle) {
  return handle != nullptr ? std::string_view(*static_cast<const std::string*>(handle)) : "";
}

}  // namespace vramledger
