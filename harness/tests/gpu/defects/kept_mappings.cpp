// A child shares a block and an event in each step, and then frees them. The parent keeps both
// open, so the card gets nothing back. The twin closes them.
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "gpu/cuda_program.hpp"

namespace {

struct parcel {
  cudaIpcMemHandle_t block;
  cudaIpcEventHandle_t ready;
};

void pass(int channel, const parcel& given) {
  CHECK(write(channel, &given, sizeof given) != sizeof given);
}

parcel await(int channel) {
  parcel given{};
  CHECK(read(channel, &given, sizeof given) != sizeof given);
  return given;
}

void share(int channel) {
  void* block = nullptr;
  cudaEvent_t ready = nullptr;
  parcel shared{};
  CHECK(cudaMalloc(&block, 4 * program::mib));
  CHECK(cudaEventCreateWithFlags(&ready, cudaEventInterprocess | cudaEventDisableTiming));
  CHECK(cudaIpcGetMemHandle(&shared.block, block));
  CHECK(cudaIpcGetEventHandle(&shared.ready, ready));
  pass(channel, shared);
  await(channel);
  CHECK(cudaEventDestroy(ready));
  CHECK(cudaFree(block));
  pass(channel, {});
}

void receive(int channel, bool closes) {
  const program::range range("receive");
  const parcel shared = await(channel);
  void* block = nullptr;
  cudaEvent_t ready = nullptr;
  CHECK(cudaIpcOpenMemHandle(&block, shared.block, cudaIpcMemLazyEnablePeerAccess));
  CHECK(cudaIpcOpenEventHandle(&ready, shared.ready));
  if (closes) {
    CHECK(cudaIpcCloseMemHandle(block));
    CHECK(cudaEventDestroy(ready));
  }
  pass(channel, {});
  await(channel);
}

}  // namespace

int main(int count, char** words) {
  const bool closes = program::mode_of(count, words) == "twin";
  std::array<int, 2> ends{};
  CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()));
  const pid_t child = fork();
  CHECK(child < 0 || close(ends[child == 0 ? 0 : 1]) != 0);
  if (child == 0) {
    program::run_steps([&](int) { share(ends[1]); });
    return 0;
  }
  program::run_steps([&](int) { receive(ends[0], closes); });
  int status = 0;
  CHECK(waitpid(child, &status, 0) != child || status != 0);
}
