#include "watch/sources/python/cpython.hpp"

#include "common/base/posix.hpp"

namespace vramledger {

std::optional<cpython> cpython::find() {
  cpython found;
  const char* (*long_version)() = nullptr;
  const bool is_bound =
      bind_symbol(RTLD_DEFAULT, "Py_IsInitialized", found.is_initialized) &&
      bind_symbol(RTLD_DEFAULT, "Py_GetVersion", long_version) &&
      bind_symbol(RTLD_DEFAULT, "PyCode_Type", found.code_type) &&
      bind_symbol(RTLD_DEFAULT, "PyGILState_GetThisThreadState", found.state_of_this_thread) &&
      bind_symbol(RTLD_DEFAULT, "PyCode_Addr2Line", found.line_at) &&
      bind_symbol(RTLD_DEFAULT, "Py_AddPendingCall", found.add_pending_call) &&
      bind_symbol(RTLD_DEFAULT, "PyObject_CallObject", found.call) &&
      bind_symbol(RTLD_DEFAULT, "Py_DecRef", found.decref);
  if (!is_bound) return std::nullopt;
  const std::string_view text = long_version();
  found.version = text.substr(0, text.find('.', text.find('.') + 1));
  return found;
}

}  // namespace vramledger
