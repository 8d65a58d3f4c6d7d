#pragma once

#include <nvtx3/nvToolsExt.h>

#include <string>
#include <string_view>

// The forms in which NVTX passes text. Null is empty, and what is too long is cut.

namespace vramledger {

std::string_view nvtx_text(const char* text, std::string& storage);
// As UTF-8, in `storage`.
std::string_view nvtx_text(const wchar_t* text, std::string& storage);

// A domain's or a registered string's handle. Equal texts get one handle, which lives for ever.
// Call it inside the watcher.
void* handle_for_text(std::string_view text);
bool is_handle_of_text(const void* handle);
std::string_view text_of_handle(const void* handle);

inline std::string_view nvtx_text(std::int64_t type, const nvtxMessageValue_t& message,
                                  std::string& storage) {
  switch (type) {
    case NVTX_MESSAGE_TYPE_ASCII: return nvtx_text(message.ascii, storage);
    case NVTX_MESSAGE_TYPE_UNICODE: return nvtx_text(message.unicode, storage);
    case NVTX_MESSAGE_TYPE_REGISTERED: return text_of_handle(message.registered);
    default: return "";
  }
}

}  // namespace vramledger
