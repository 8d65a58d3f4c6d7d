#include "ledger/catalog/counter_names.hpp"

#include <algorithm>
#include <vector>

#include "common/base/limits.hpp"

namespace vramledger {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::size_t most_members_when_crowded = 2;
constexpr std::size_t numbers_tried_alone = 4;
constexpr std::size_t most_noted = 4 * limits::ranges;

struct possible_family {
  std::string name;
  std::size_t most_members;
};

// "epoch 3 batch 7" gives "epoch 3 batch *", "epoch * batch 7" and "epoch * batch *".
std::vector<possible_family> possible_families_of(std::string_view name) {
  std::vector<possible_family> families;
  std::string all_starred(name);
  for (std::size_t last = name.find_last_of(digits); last != std::string_view::npos;) {
    const std::size_t start = name.find_last_not_of(digits, last) + 1;
    const std::size_t length = last + 1 - start;
    if (families.size() < numbers_tried_alone)
      families.push_back({std::string(name).replace(start, length, "*"), limits::family_members});
    all_starred.replace(start, length, "*");
    last = name.substr(0, start).find_last_of(digits);
  }
  // This family needs more members, so that "RK4 step 17" first becomes "RK4 step *".
  if (families.size() > 1) families.push_back({all_starred, 4 * limits::family_members});
  return families;
}

}  // namespace

std::optional<std::string> counter_names::family_of(std::string_view name) const {
  if (families_.empty()) return std::nullopt;
  for (const possible_family& family : possible_families_of(name)) {
    // "epoch 3 batch *" can in turn be a member of "epoch * batch *".
    if (families_.contains(family.name)) return family_of(family.name).value_or(family.name);
  }
  return std::nullopt;
}

bool counter_names::starts_family(std::string_view name) {
  const std::vector<possible_family> families = possible_families_of(name);
  if (families.empty() || noted_.size() == most_noted) return false;
  const bool is_new = noted_.emplace(name).second;
  const bool crowded = is_crowded_();
  for (const possible_family& family : families) {
    const std::size_t members = members_[family.name] += is_new ? 1 : 0;
    if (members > (crowded ? most_members_when_crowded : family.most_members))
      return families_.insert(family.name).second;
  }
  return false;
}

}  // namespace vramledger
