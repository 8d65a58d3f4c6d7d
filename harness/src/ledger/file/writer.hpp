#pragma once

#include <bitset>
#include <string>

#include "common/base/posix.hpp"
#include "ledger/file/process_tables.hpp"

namespace vramledger {

// This process's ledger file. Each chunk moves into a mapped file just before its first use, so the
// file is up to date however the process ends, and takes only the space that it needs.
class ledger_file_writer final : public table_storage {
 public:
  // With an empty `folder` there is no file. If this throws, the run fails for lost events.
  explicit ledger_file_writer(const std::string& folder);

  process_tables& tables() { return *tables_; }
  // Marks the ledger file as readable. Call it once the tables are set up.
  void sign();

  void reserve(const void* start, std::size_t bytes) override;

 private:
  void move_to_file(std::size_t chunk);

  mapped<process_tables> tables_ = map_object<process_tables>();
  std::string path_;
  std::bitset<most_file_chunks> in_file_;
};

}  // namespace vramledger
