#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "common/base/cancellation.hpp"
#include "common/base/padding.hpp"
#include "common/support/error.hpp"
#include "vramledger/vramledger.h"

// Logging and error handling for the functions of the C interface.

namespace vramledger {

void log_message(vramledger_level level, const char* message) noexcept;

inline vramledger_status misuse(const std::string& message) {
  log_message(VRAMLEDGER_WARNING, message.c_str());
  return VRAMLEDGER_MISUSE;
}

// Runs the body of a C function. An exception becomes a logged message and a status, and the thread
// cannot be cancelled meanwhile.
template <class Action>
vramledger_status guarded(Action action) noexcept {
  const cancellation_delay delay;
  try {
    return action();
  } catch (const input_error& error) {
    log_message(VRAMLEDGER_WARNING, error.what());
    return VRAMLEDGER_MISUSE;
  } catch (const std::exception& error) {
    log_message(VRAMLEDGER_WARNING, error.what());
    return VRAMLEDGER_UNAVAILABLE;
  }
}

inline std::string trimmed(const char* name) {
  return std::string(without_padding(name != nullptr ? name : ""));
}

}  // namespace vramledger
