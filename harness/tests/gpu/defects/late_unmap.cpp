// An array is unmapped after its host address is gone. The twin maps twice and unmaps twice.

#include <map>
#include <vector>

#include "gpu/cuda_program.hpp"

namespace {

struct mapping {
  void* device = nullptr;
  int count = 0;
};

void enter_data(std::map<const void*, mapping>& present, const void* host) {
  mapping& entry = present[host];
  if (entry.count++ == 0) CHECK(cudaMalloc(&entry.device, program::mib));
}

void exit_data(std::map<const void*, mapping>& present, const void* host) {
  const auto entry = present.find(host);
  if (entry == present.end() || --entry->second.count > 0) return;
  CHECK(cudaFree(entry->second.device));
  present.erase(entry);
}

}  // namespace

int main(int count, char** words) {
  const bool is_twin = program::mode_of(count, words) == "twin";
  std::map<const void*, mapping> present;
  const std::vector<char> hosts(program::steps);
  program::run_steps([&](int step) {
    const program::range range("exchange");
    const char* host = &hosts[step];
    enter_data(present, host);
    enter_data(present, host);
    exit_data(present, host);
    exit_data(present, is_twin ? host : nullptr);
  });
}
