// Preloaded into a command, this breaks the FAULT_AT-th of its file writes, syncs and renames:
// FAULT=kill ends the process half-way through, and FAULT=full has the disk full from then on.

#include <sys/syscall.h>
#include <unistd.h>

#include <fcntl.h>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

bool is_due() {
  static int calls = 0;
  return ++calls >= std::atoi(std::getenv("FAULT_AT"));
}

int break_off() {
  if (std::string_view(std::getenv("FAULT")) == "kill") std::raise(SIGKILL);
  errno = ENOSPC;
  return -1;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)

extern "C" ssize_t write(int file, const void* bytes, size_t count) {
  if (file <= STDERR_FILENO || !is_due()) return syscall(SYS_write, file, bytes, count);
  syscall(SYS_write, file, bytes, count / 2);
  return break_off();
}

extern "C" int fsync(int file) {
  return is_due() ? break_off() : static_cast<int>(syscall(SYS_fsync, file));
}

extern "C" int rename(const char* from, const char* to) noexcept {
  return is_due() ? break_off() : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
