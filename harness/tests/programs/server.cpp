// A server on loopback for the stand-in driver, and its load. EDIT names a change to its code.
//   server [worker] [cache] [graceful] [deaf]    writes its port to the file `port`
//   server send SEED

#include <arpa/inet.h>
#include <cuda.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "stand_in/stand_in.hpp"

namespace {

using stand_in::mib;

constexpr int threads = 4;

bool is_edit(const std::string& name) {
  const char* edit = std::getenv("EDIT");
  return edit != nullptr && edit == name;
}

void require(bool has_worked) {
  if (!has_worked) std::exit(9);
}

[[gnu::noinline]] void take_cache() {
  std::size_t free = 0;
  std::size_t total = 0;
  CUdeviceptr cache = 0;
  require(cuMemGetInfo(&free, &total) == CUDA_SUCCESS);
  require(cuMemAlloc(&cache, free - 512 * mib) == CUDA_SUCCESS);
}

void start_up(bool has_cache) {
  CUcontext context = nullptr;
  require(cuInit(0) == CUDA_SUCCESS && cuDevicePrimaryCtxRetain(&context, 0) == CUDA_SUCCESS);
  require(cuCtxSetCurrent(context) == CUDA_SUCCESS);
  CUdeviceptr staging = 0;
  require(cuMemAlloc(&staging, (is_edit("staging") ? 48 : 32) * mib) == CUDA_SUCCESS);
  for (int layer = 0; layer < 32; ++layer) {
    CUdeviceptr weights = 0;
    require(cuMemAlloc(&weights, (is_edit("weights") ? 4 : 2) * mib) == CUDA_SUCCESS);
    stand_in::launch("convert");
  }
  require(cuMemFree(staging) == CUDA_SUCCESS);
  if (has_cache) take_cache();
}

[[gnu::noinline]] void answer(std::int64_t tokens) {
  CUdeviceptr hidden = 0;
  CUdeviceptr result = 0;
  require(cuMemAlloc(&hidden, tokens * (is_edit("wide") ? mib : mib / 2)) == CUDA_SUCCESS);
  require(cuMemAlloc(&result, 512) == CUDA_SUCCESS);  // the leaking line
  stand_in::launch("embed");
  usleep(500);
  require(cuMemFree(hidden) == CUDA_SUCCESS);
  if (!is_edit("keep")) require(cuMemFree(result) == CUDA_SUCCESS);
}

void serve(int listener) {
  while (true) {
    const int connection = accept(listener, nullptr, nullptr);
    unsigned char tokens = 0;
    if (read(connection, &tokens, 1) == 1) answer(tokens);
    require(write(connection, "!", 1) == 1 && close(connection) == 0);
  }
}

sockaddr_in on_loopback(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

void send_requests(unsigned seed, std::uint16_t port) {
  std::mt19937 random(seed);
  sockaddr_in address = on_loopback(port);
  for (int request = 0; request < 60; ++request) {
    const int connection = socket(AF_INET, SOCK_STREAM, 0);
    auto tokens = static_cast<unsigned char>(1 + random() % 8);
    require(connect(connection, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
    require(write(connection, &tokens, 1) == 1 && read(connection, &tokens, 1) == 1);
    close(connection);
  }
}

// The seed also says how many clients there are.
int send_load(unsigned seed) {
  std::uint16_t port = 0;
  require(std::ifstream("port") >> port && std::remove("port") == 0);
  std::vector<std::jthread> clients(1 + seed % threads);
  for (std::size_t client = 0; client < clients.size(); ++client)
    clients[client] = std::jthread(send_requests, 10 * seed + client, port);
  return 0;
}

}  // namespace

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape)
  const std::vector<std::string> arguments(words + 1, words + count);
  const auto has = [&](const char* word) { return std::ranges::count(arguments, word) > 0; };
  if (has("send")) return send_load(std::stoi(arguments.at(1)));

  sigset_t stopping;
  sigemptyset(&stopping);
  sigaddset(&stopping, SIGTERM);
  if (has("graceful") || has("deaf")) sigprocmask(SIG_BLOCK, &stopping, nullptr);
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address = on_loopback(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  require(bind(listener, generic, size) == 0 && listen(listener, 64) == 0);
  require(getsockname(listener, generic, &size) == 0);

  // With a worker, this process only holds a model, and the worker serves.
  if (has("worker")) start_up(false);
  if (has("worker") && fork() == 0) {
    execl("/proc/self/exe", "worker", nullptr);
    std::exit(9);
  }
  if (has("worker")) pause();
  start_up(has("cache"));
  for (int thread = 0; thread < threads; ++thread) std::thread(serve, listener).detach();
  std::ofstream("port.draft") << ntohs(address.sin_port);
  require(std::rename("port.draft", "port") == 0);
  if (int signal = 0; has("graceful")) return sigwait(&stopping, &signal);
  pause();
}
