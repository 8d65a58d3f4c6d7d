// Runs a command while it takes and frees up to 1 GiB of the same GPU, and exits as the command
// does.

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <random>

#include "gpu/cuda_program.hpp"

int main(int count, char** words) {
  CHECK(count < 2);
  CHECK(cudaFree(nullptr));
  pid_t child = 0;
  CHECK(posix_spawnp(&child, words[1], nullptr, nullptr, words + 1, environ));
  std::minstd_rand random(1);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    void* block = nullptr;
    CHECK(cudaMalloc(&block, (1 + random() % 1024) * program::mib));
    usleep(random() % 2000);
    CHECK(cudaFree(block));
    usleep(random() % 1000);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
