#include "watch/sources/python/late_hooks.hpp"

#include <unistd.h>

#include "common/base/posix.hpp"
#include "common/contract/watch_settings.hpp"

namespace vramledger {
namespace {

// It leaves no name in the program's modules, and finds our files as the launcher does.
constexpr const char* loader_code = R"(
try:
    import os, sys
    watcher = os.environ["CUDA_INJECTION64_PATH"]
    file = os.path.dirname(watcher) + "/vramledger/python/_vramledger_hooks/late_start.py"
    if sys.version_info >= (3, 8):
        with open(file, "rb") as source:
            names = {"__file__": file, "__name__": "late_start"}
            exec(compile(source.read(), file, "exec"), names)
        names["start"](watcher, when)
except Exception:
    pass
)";

struct python_error {
  void* type = nullptr;
  void* value = nullptr;
  void* traceback = nullptr;
};

class hook_loader {
 public:
  bool bind(const cpython& python) {
    python_ = python;
    return bind_symbol(RTLD_DEFAULT, "PyInterpreterState_Head", newest_interpreter_) &&
           bind_symbol(RTLD_DEFAULT, "PyInterpreterState_Next", older_interpreter_) &&
           bind_symbol(RTLD_DEFAULT, "PyInterpreterState_ThreadHead", newest_thread_) &&
           bind_symbol(RTLD_DEFAULT, "PyThreadState_Next", older_thread_) &&
           bind_symbol(RTLD_DEFAULT, "PyGILState_Ensure", take_lock_) &&
           bind_symbol(RTLD_DEFAULT, "PyGILState_Release", restore_lock_) &&
           bind_symbol(RTLD_DEFAULT, "PyErr_Fetch", take_error_) &&
           bind_symbol(RTLD_DEFAULT, "PyErr_Restore", raise_error_) &&
           bind_symbol(RTLD_DEFAULT, "Py_BuildValue", build_) &&
           bind_symbol(RTLD_DEFAULT, "PyEval_GetBuiltins", builtins_) &&
           bind_symbol(RTLD_DEFAULT, "PyRun_StringFlags", run_);
  }

  // The driver is held up meanwhile. Another thread could take the interpreter's lock and then
  // wait for the driver, so with several we wait until the main one runs Python again.
  void load() {
    if (!is_the_only_thread()) {
      when_ = is_main_thread() ? "right after" : "any time";
      python_.add_pending_call(load_as_pending_call, this);
      return;
    }
    const int lock = take_lock_();
    const python_error programs = take_error();
    if (!run_loader()) {
      interrupt_ = take_error();
      python_.add_pending_call(raise_interrupt, this);
    }
    raise(programs);
    restore_lock_(lock);
  }

 private:
  // Each list has its newest first, and only our own entry is read.
  [[nodiscard]] bool is_the_only_thread() const {
    const char* own = python_.state_of_this_thread();
    const void* interpreter = newest_interpreter_();
    return own != nullptr && older_interpreter_(interpreter) == nullptr &&
           newest_thread_(interpreter) == own && older_thread_(own) == nullptr;
  }

  // False if an interrupt has fallen into it, which must go on to the program.
  [[nodiscard]] bool run_loader() const {
    constexpr int statements = 257;  // Py_file_input
    void* names = build_("{sssO}", "when", when_, "__builtins__", builtins_());
    void* result = names != nullptr ? run_(loader_code, statements, names, names, nullptr) : names;
    python_.decref(names);
    python_.decref(result);
    return result != nullptr;
  }

  [[nodiscard]] python_error take_error() const {
    python_error error;
    take_error_(&error.type, &error.value, &error.traceback);
    return error;
  }

  void raise(python_error error) const { raise_error_(error.type, error.value, error.traceback); }

  static int load_as_pending_call(void* self) {
    return static_cast<hook_loader*>(self)->run_loader() ? 0 : -1;
  }

  static int raise_interrupt(void* loader) {
    const auto& self = *static_cast<hook_loader*>(loader);
    self.raise(self.interrupt_);
    return -1;
  }

  cpython python_;
  const char* when_ = "inside";  // as late_start.py spells it
  python_error interrupt_;
  const void* (*newest_interpreter_)() = nullptr;
  const void* (*older_interpreter_)(const void* interpreter) = nullptr;
  const void* (*newest_thread_)(const void* interpreter) = nullptr;
  const void* (*older_thread_)(const void* thread) = nullptr;
  int (*take_lock_)() = nullptr;
  void (*restore_lock_)(int state) = nullptr;
  void (*take_error_)(void** type, void** value, void** traceback) = nullptr;
  void (*raise_error_)(void* type, void* value, void* traceback) = nullptr;
  void* (*build_)(const char* format, ...) = nullptr;
  void* (*builtins_)() = nullptr;
  void* (*run_)(const char* text, int start, void* globals, void* locals, void* flags) = nullptr;
};

}  // namespace

void load_hooks_late(const cpython& python) noexcept {
  if (!is_under_exec() || python.is_initialized() == 0) return;
  // A pending call may come as late as the interpreter's end.
  static auto* const loader = new (std::nothrow) hook_loader;
  if (loader != nullptr && loader->bind(python)) loader->load();
}

}  // namespace vramledger
