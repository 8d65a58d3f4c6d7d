#include "ledger/file/writer.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <fstream>
#include <sstream>

#include "common/base/cancellation.hpp"
#include "common/base/job_position.hpp"
#include "ledger/file/lost_files.hpp"
#include "shared_layout.hpp"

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

void describe_process(process_facts& facts) {
  const job_position position = position_in_job().value_or(job_position{.rank = -1});
  facts.pid = getpid();
  facts.start_ticks = start_ticks();
  facts.rank = position.rank;
  facts.ranks = position.size;
  facts.least_ranks = position.least_size;
  facts.executable.set(base_name(own_executable()));
}

// Writing past the limit would send the program SIGXFSZ.
bool may_grow_a_file_to(std::size_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= bytes;
}

}  // namespace

ledger_file_writer::ledger_file_writer(const std::string& folder) {
  describe_process(tables_->head.facts);
  if (folder.empty()) return;
  path_ = folder + "/ledger-XXXXXX";  // not named by the pid: exec keeps that
  if (!descriptor(mkostemp(path_.data(), O_CLOEXEC))) {
    report_lost_file(folder);
    throw std::runtime_error("no ledger file");
  }
  move_to_file(0);
}

void ledger_file_writer::sign() {
  tables_->head.signature = shared_layout_signature;
}

void ledger_file_writer::reserve(const void* start, std::size_t bytes) {
  if (path_.empty()) return;
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(start) - reinterpret_cast<std::uintptr_t>(tables_.get());
  const std::size_t last = (offset + bytes - 1) / file_chunk_bytes;
  for (std::size_t chunk = offset / file_chunk_bytes; chunk <= last; ++chunk) {
    if (!in_file_[chunk]) move_to_file(chunk);
  }
}

void ledger_file_writer::move_to_file(std::size_t chunk) {
  const cancellation_delay delay;
  const std::span<std::byte> bytes = chunk_of(*tables_, chunk);
  const std::size_t offset = tables_->head.chunks.size() * file_chunk_bytes;
  // The file is opened each time, because a program may close descriptors that are not its own. The
  // chunk is written before it is mapped, because a full disk would otherwise raise SIGBUS.
  const descriptor file(open(path_.c_str(), O_RDWR | O_CLOEXEC));
  const bool is_mapped =
      file && may_grow_a_file_to(offset + bytes.size()) &&
      pwrite(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)) ==
          std::ssize(bytes) &&
      mmap(bytes.data(), bytes.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file.get(),
           static_cast<off_t>(offset)) != MAP_FAILED;
  if (!is_mapped) throw std::runtime_error("its ledger file in TMPDIR cannot grow");
  in_file_[chunk] = true;
  tables_->head.chunks.append(*this, static_cast<std::uint16_t>(chunk));
}

}  // namespace vramledger
