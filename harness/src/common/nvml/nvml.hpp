#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vramledger {

// Formats 16 bytes as "GPU-...", the form that NVML and CUDA_VISIBLE_DEVICES take. A MIG instance,
// whose name is like "NVIDIA A100-SXM4-40GB MIG 1g.5gb", gets "MIG-...".
std::string format_uuid(const char* bytes, std::string_view card_name);

// One card's figures from NVML, which is loaded at run time. Every answer may be unknown.
class nvml_card {
 public:
  struct process {
    unsigned pid = 0;
    std::int64_t bytes = 0;
  };
  struct memory {
    std::int64_t total = 0;
    std::int64_t free = 0;
  };

  static std::optional<nvml_card> open(const std::string& uuid);
  static std::vector<nvml_card> all();
  static std::string driver_version();

  bool operator==(const nvml_card&) const = default;

  // The processes whose memory NVML reports, including MPS clients.
  [[nodiscard]] std::vector<process> processes() const;
  // None if the pid is not listed, or is listed twice, as when a process in another PID namespace
  // has the same one.
  [[nodiscard]] std::optional<std::int64_t> bytes_of(unsigned pid) const;
  [[nodiscard]] std::optional<memory> whole_card() const;

 private:
  explicit nvml_card(void* handle) : handle_(handle) {}
  void* handle_;
};

}  // namespace vramledger
