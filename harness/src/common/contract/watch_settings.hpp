#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/data/allocator_sizes.hpp"
#include "common/data/program.hpp"

namespace vramledger {

inline constexpr const char* cuda_injection_variable = "CUDA_INJECTION64_PATH";
inline constexpr const char* nvtx_injection_variable = "NVTX_INJECTION64_PATH";
inline constexpr const char* kokkos_tools_variable = "KOKKOS_TOOLS_LIBS";

// What the launcher asks of the watcher. It travels in the environment, and so reaches children.
struct watch_settings {
  static watch_settings from_environment();
  [[nodiscard]] std::map<std::string, std::string> as_environment() const;
  // Only the launcher has a use for a run's loops, and callbacks for launches cost time.
  [[nodiscard]] bool has_launcher() const { return !folder.empty(); }

  std::string folder;  // for the ledger files; empty where there is no launcher to read them
  step_choice step;
  std::optional<std::int64_t> warmup;
  std::vector<suppression> suppressions;
  std::vector<std::string> opaque_pools;  // the known pools that are not to be looked into
  allocator_sizes sizes;
  bool keeps_trace = false;
  bool is_server = false;
};

// Whether this process runs under the launcher.
bool is_under_exec() noexcept;

}  // namespace vramledger
