#include "symbols/unseen_process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/limits.hpp"

namespace vramledger {
namespace {

struct spawn_request {
  std::vector<char*> arguments;
  posix_spawn_file_actions_t files{};
  posix_spawnattr_t attributes{};
};

// The go-between ends at once, so that the program passes to init.
int spawn_and_end(void* given) {
  auto& request = *static_cast<spawn_request*>(given);
  pid_t ignored = 0;
  return posix_spawnp(&ignored, request.arguments[0], &request.files, &request.attributes,
                      request.arguments.data(), environ);
}

void give_only(int channel, posix_spawn_file_actions_t& files) {
  posix_spawn_file_actions_adddup2(&files, channel, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, channel, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::error_code unknown;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", unknown)) {
    const int number = std::atoi(entry.path().filename().c_str());
    if (number > STDERR_FILENO) posix_spawn_file_actions_addclose(&files, number);
  }
}

// A child that is cloned with no exit signal is hidden from a plain wait.
bool spawn_through_a_go_between(spawn_request& request) {
  std::vector<std::max_align_t> stack(256 * kib / sizeof(std::max_align_t));
  sigset_t all{};
  sigset_t before{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t go_between =
      clone(spawn_and_end, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, &request);
  int status = -1;
  if (go_between > 0) waitpid(go_between, &status, __WCLONE);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return status == 0;
}

}  // namespace

descriptor start_unseen(const std::vector<std::string>& command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return descriptor();
  descriptor ours(ends[0]);
  const descriptor theirs(ends[1]);

  spawn_request request;
  for (const std::string& word : command)
    request.arguments.push_back(const_cast<char*>(word.c_str()));
  request.arguments.push_back(nullptr);
  posix_spawn_file_actions_init(&request.files);
  give_only(theirs.get(), request.files);
  const sigset_t none{};
  posix_spawnattr_init(&request.attributes);
  posix_spawnattr_setsigmask(&request.attributes, &none);
  posix_spawnattr_setflags(&request.attributes, POSIX_SPAWN_SETSIGMASK);
  const bool has_started = spawn_through_a_go_between(request);
  posix_spawnattr_destroy(&request.attributes);
  posix_spawn_file_actions_destroy(&request.files);
  return has_started ? std::move(ours) : descriptor();
}

}  // namespace vramledger
