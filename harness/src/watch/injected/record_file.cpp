#include "watch/injected/record_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/job_position.hpp"
#include "watch/symbols.hpp"

namespace vramledger {
namespace {

std::int64_t start_ticks() {
  constexpr int fields_before = 19;  // after the name, in proc(5)
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status);
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string skipped;
  for (int field = 0; field < fields_before; ++field) fields >> skipped;
  std::int64_t ticks = 0;
  fields >> ticks;
  return ticks;
}

void describe_process(process_record& record) {
  const job_position position = position_in_job().value_or(job_position{-1, 0});
  record.pid = getpid();
  record.start_ticks = start_ticks();
  record.rank = position.rank;
  record.ranks = position.size;
  record.executable.set(base_name(own_executable()));
  // The ledger's constructor sets these too, but a process may be killed before that.
  record.ledger.range_count = 1;
  record.ledger.clock.width = 1;
  record.signature = record_signature;
}

// Writing past the limit would send the program SIGXFSZ, and a sparse file on a full disk SIGBUS.
bool reserve(const descriptor& file) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= sizeof(process_record) &&
         posix_fallocate(file.get(), 0, sizeof(process_record)) == 0;
}

}  // namespace

std::string own_executable() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown);
}

mapped<process_record> create_record(const std::string& folder) {
  if (folder.empty()) {
    mapped<process_record> record = map_object<process_record>();
    describe_process(*record);
    return record;
  }
  // Not named by the pid alone: exec keeps that.
  std::string path = folder + "/record-XXXXXX";
  const descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file || !reserve(file)) throw std::runtime_error("no record");
  mapped<process_record> record = map_object<process_record>(file.get(), MAP_SHARED);
  describe_process(*record);
  return record;
}

}  // namespace vramledger
