#include "ledger/frames/large_stack.hpp"

#include <pthread.h>
#include <ucontext.h>

#include <array>
#include <exception>
#include <span>

#include "common/base/limits.hpp"
#include "common/base/posix.hpp"

namespace vramledger {
namespace {

constexpr std::size_t ample_stack = 2 * mib;

// Empty if it is not known.
std::span<const std::byte> stack_of_this_thread() {
  pthread_attr_t attributes{};
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return {static_cast<const std::byte*>(lowest), size};
}

// False on a fiber, whose stack is not the thread's.
bool has_ample_stack() {
  // On the main thread, glibc reads all of /proc/self/maps for this.
  thread_local const std::span<const std::byte> stack = stack_of_this_thread();
  const std::uintptr_t room = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) -
                              reinterpret_cast<std::uintptr_t>(stack.data());
  return room >= ample_stack && room <= stack.size();
}

struct moved_action {
  const std::function<void()>& action;
  std::exception_ptr thrown;
};

// makecontext cannot pass a pointer to its function.
thread_local moved_action* action_to_run = nullptr;

void run_moved_action() {
  moved_action& moved = *action_to_run;
  try {
    moved.action();
  } catch (...) {
    moved.thrown = std::current_exception();
  }
}

}  // namespace

void with_large_stack(const std::function<void()>& action) {
  if (has_ample_stack()) return action();
  const auto stack = map_object<std::array<std::byte, ample_stack>>();
  ucontext_t caller{};
  ucontext_t callee{};
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = stack->data(), .ss_size = stack->size()};
  callee.uc_link = &caller;
  makecontext(&callee, run_moved_action, 0);
  moved_action moved{action};
  action_to_run = &moved;
  const int failed = swapcontext(&caller, &callee);
  action_to_run = nullptr;
  if (failed != 0) throw std::system_error(errno, std::generic_category(), "swapcontext");
  if (moved.thrown) std::rethrow_exception(moved.thrown);
}

}  // namespace vramledger
