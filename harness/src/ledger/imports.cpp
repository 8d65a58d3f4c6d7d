#include "ledger/imports.hpp"

namespace vramledger {

void imports::add(const block& imported, share cost) {
  if (!inherited_.contains(age_of(imported)))
    held_by_exporters_.try_emplace(age_of(imported), cost);
}

std::optional<imports::share> imports::remove(const block& imported) {
  held_by_exporters_.erase(age_of(imported));
  const auto inherited = inherited_.extract(age_of(imported));
  return inherited.empty() ? std::nullopt : std::optional(inherited.mapped());
}

std::vector<imports::share> imports::inherit(std::int64_t rise) {
  auto first = held_by_exporters_.begin();
  auto last = first;
  for (std::int64_t sum = 0; sum != rise;) {
    if (sum > rise) {
      sum -= (first++)->second.bytes;
    } else if (last != held_by_exporters_.end()) {
      sum += (last++)->second.bytes;
    } else {
      return {};
    }
  }
  std::vector<share> found;
  for (auto each = first; each != last; ++each) found.push_back(each->second);
  inherited_.insert(first, last);
  held_by_exporters_.erase(first, last);
  return found;
}

}  // namespace vramledger
