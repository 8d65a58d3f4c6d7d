#include "common/nvml/nvml.hpp"

#include <algorithm>

#include "common/base/cancellation.hpp"
#include "common/base/posix.hpp"

namespace vramledger {
namespace {

// Some toolkits lack nvml.h. These are its nvmlProcessInfo_v2_t and nvmlMemory_t.
struct process_info {
  unsigned pid;
  unsigned long long used;
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct memory_info {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

constexpr int success = 0;
constexpr int insufficient_size = 7;
constexpr unsigned long long not_available = ~0ULL;

using process_query = int (*)(void*, unsigned*, void*);

// Never shut down or unloaded: a watched program may use NVML too, and may exit at any moment.
struct library {
  library() {
    const cancellation_delay delay;
    void* handle = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    int (*init)() = nullptr;
    ready = handle != nullptr && bind_symbol(handle, "nvmlInit_v2", init) &&
            bind_symbol(handle, "nvmlDeviceGetHandleByUUID", card_by_uuid) &&
            bind_symbol(handle, "nvmlDeviceGetCount_v2", card_count) &&
            bind_symbol(handle, "nvmlDeviceGetHandleByIndex_v2", card_by_index) &&
            bind_symbol(handle, "nvmlDeviceGetComputeRunningProcesses_v3", processes) &&
            bind_symbol(handle, "nvmlDeviceGetMemoryInfo", memory) &&
            bind_symbol(handle, "nvmlSystemGetDriverVersion", driver_version) && init() == success;
    if (ready) bind_symbol(handle, "nvmlDeviceGetMPSComputeRunningProcesses_v3", mps_clients);
  }

  int (*card_by_uuid)(const char*, void**) = nullptr;
  int (*card_count)(unsigned*) = nullptr;
  int (*card_by_index)(unsigned, void**) = nullptr;
  process_query processes = nullptr;
  process_query mps_clients = nullptr;  // null where the driver has no MPS
  int (*memory)(void*, void*) = nullptr;
  int (*driver_version)(char*, unsigned) = nullptr;
  bool ready = false;
};

const library& nvml() {
  static const library loaded;
  return loaded;
}

std::vector<nvml_card::process> listed_by(process_query query, void* card) {
  if (query == nullptr) return {};
  const cancellation_delay delay;
  std::vector<process_info> entries(64);
  auto count = static_cast<unsigned>(entries.size());
  int status = query(card, &count, entries.data());
  if (status == insufficient_size) {
    entries.resize(count *= 2);  // more processes may start before the second call
    status = query(card, &count, entries.data());
  }
  entries.resize(status == success ? count : 0);
  std::vector<nvml_card::process> found;
  for (const process_info& entry : entries) {
    if (entry.used == 0 || entry.used == not_available) continue;
    found.push_back({entry.pid, static_cast<std::int64_t>(entry.used)});
  }
  return found;
}

bool is_listed(unsigned pid, const std::vector<nvml_card::process>& processes) {
  return std::ranges::count(processes, pid, &nvml_card::process::pid) > 0;
}

}  // namespace

std::string format_uuid(const char* bytes, std::string_view card_name) {
  constexpr std::string_view hex_digits = "0123456789abcdef";
  std::string text = card_name.find(" MIG ") != std::string_view::npos ? "MIG" : "GPU";
  for (int index = 0; index < 16; ++index) {
    if (index == 0 || index == 4 || index == 6 || index == 8 || index == 10) text += '-';
    const auto byte = static_cast<unsigned char>(bytes[index]);
    text += {hex_digits[byte / 16], hex_digits[byte % 16]};
  }
  return text;
}

std::optional<nvml_card> nvml_card::open(const std::string& uuid) {
  const cancellation_delay delay;
  void* handle = nullptr;
  if (!nvml().ready || nvml().card_by_uuid(uuid.c_str(), &handle) != success) return std::nullopt;
  return nvml_card(handle);
}

std::vector<nvml_card> nvml_card::all() {
  const cancellation_delay delay;
  unsigned count = 0;
  if (!nvml().ready || nvml().card_count(&count) != success) return {};
  std::vector<nvml_card> cards;
  for (unsigned index = 0; index < count; ++index) {
    if (void* handle = nullptr; nvml().card_by_index(index, &handle) == success)
      cards.push_back(nvml_card(handle));
  }
  return cards;
}

std::string nvml_card::driver_version() {
  const cancellation_delay delay;
  std::array<char, 96> version{};
  const bool known =
      nvml().ready && nvml().driver_version(version.data(), version.size() - 1) == success;
  return known ? version.data() : "unknown";
}

std::vector<nvml_card::process> nvml_card::processes() const {
  std::vector<process> found = listed_by(nvml().processes, handle_);
  const std::vector<process> plain = found;
  std::ranges::copy_if(listed_by(nvml().mps_clients, handle_), std::back_inserter(found),
                       [&](const process& client) { return !is_listed(client.pid, plain); });
  return found;
}

std::optional<std::int64_t> nvml_card::bytes_of(unsigned pid) const {
  std::vector<process> listed = listed_by(nvml().processes, handle_);
  // Readings are frequent, so the second list is asked for only if it is needed.
  if (!is_listed(pid, listed)) listed = listed_by(nvml().mps_clients, handle_);
  if (std::ranges::count(listed, pid, &process::pid) != 1) return std::nullopt;
  return std::ranges::find(listed, pid, &process::pid)->bytes;
}

std::optional<nvml_card::memory> nvml_card::whole_card() const {
  const cancellation_delay delay;
  memory_info info{};
  if (nvml().memory(handle_, &info) != success) return std::nullopt;
  return memory{.total = static_cast<std::int64_t>(info.total),
                .free = static_cast<std::int64_t>(info.free)};
}

}  // namespace vramledger
