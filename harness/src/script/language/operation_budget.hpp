#pragma once

#include <unordered_map>

#include "script/language/script.hpp"

namespace vramledger {

// Limits the operations of a run, so that a script cannot run for ever. A loop that would pass the
// limit is refused before it starts.
class operation_budget {
 public:
  operation_budget(const script& whole, std::int64_t limit) : script_(whole), limit_(limit) {}

  // These throw value_error.
  void spend(std::int64_t count) {
    spent_ += count;
    if (spent_ > limit_) refuse();
  }
  void require_room(const operations& body, std::int64_t times);

  [[nodiscard]] std::int64_t spent() const { return spent_; }

 private:
  [[noreturn]] void refuse() const;
  double least_operations(const operations& body, int depth);

  const script& script_;
  std::int64_t limit_;
  std::int64_t spent_ = 0;
  std::unordered_map<const operations*, double> known_;
};

}  // namespace vramledger
