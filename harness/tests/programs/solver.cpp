// A program for the stand-in driver, for what needs real stacks, threads and processes.
//   [SOLVER_EXTRA=BYTES] solver [leak] [threads] [fork] [second-gpu] [rank-leaks=RANK] [oom]

#include <cuda.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

namespace {

std::vector<std::string> arguments;

bool has(const std::string& wanted) {
  return std::find(arguments.begin(), arguments.end(), wanted) != arguments.end();
}

void check(CUresult result) {
  if (result != CUDA_SUCCESS) std::exit(9);
}

void use_card(int ordinal) {
  CUcontext context = nullptr;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, ordinal));
  check(cuCtxSetCurrent(context));
}

// Two arrays of one size in one range, so that only the stack tells them apart.
[[gnu::noinline]] void exchange_halo(bool leaks) {
  nvtxRangePushA("halo");
  CUdeviceptr sent = 0;
  CUdeviceptr received = 0;
  check(cuMemAlloc(&sent, 4096));
  check(cuMemAlloc(&received, 4096));  // the leaking line
  check(cuMemFree(sent));
  if (!leaks) check(cuMemFree(received));
  nvtxRangePop();
}

struct freed_after_main {
  ~freed_after_main() {
    if (address != 0) check(cuMemFree(address));
  }
  CUdeviceptr address = 0;
} state;

void solve() {
  const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
  const bool leaks = has("leak") || (rank != nullptr && has(std::string("rank-leaks=") + rank));
  const char* extra = std::getenv("SOLVER_EXTRA");
  use_card(0);
  check(cuMemAlloc(&state.address, (8 << 20) + (extra != nullptr ? std::atoi(extra) : 0)));
  for (int step = 0; step < 40; ++step) {
    nvtxRangePushA("TIMESTEP");
    std::vector<std::jthread> workers;
    for (int worker = 0; has("threads") && worker < 4; ++worker)
      workers.emplace_back([&] {
        CUdeviceptr scratch = 0;
        check(cuMemAlloc(&scratch, 512));
        nvtxRangeEnd(nvtxRangeStartA("worker"));
        if (!leaks) check(cuMemFree(scratch));
      });
    if (!has("threads")) exchange_halo(leaks);
    workers.clear();
    if (CUdeviceptr huge = 0; has("oom") && step == 20)
      check(cuMemAlloc(&huge, std::size_t{1} << 40));
    nvtxRangePop();
  }
  if (!has("second-gpu")) return;
  use_card(1);
  exchange_halo(true);
}

}  // namespace

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape)
  arguments.assign(words + 1, words + count);
  nvtxRangePushA("start");
  nvtxRangePop();
  const pid_t child = has("fork") ? fork() : -1;
  if (child > 0) waitpid(child, nullptr, 0);
  solve();
  std::puts("solved");
}
