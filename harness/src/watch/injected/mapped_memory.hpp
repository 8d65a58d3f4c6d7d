#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

namespace vramledger {

// Memory from cuMemCreate, which lives until its last handle and its last mapping are gone. We
// number it ourselves: a released handle's value may come again while the memory is still mapped.
class mapped_memory {
 public:
  using id = std::uint64_t;

  id create(std::uint64_t handle) {
    references_[++last_] = 1;
    return by_handle_[handle] = last_;
  }

  // 0 for memory that is not ours, such as an imported handle.
  [[nodiscard]] id of_handle(std::uint64_t handle) const {
    const auto found = by_handle_.find(handle);
    return found != by_handle_.end() && references_.contains(found->second) ? found->second : 0;
  }

  void retain(std::uint64_t handle, std::uint64_t address) {
    const auto after = mappings_.upper_bound(address);
    if (after == mappings_.begin() || address >= std::prev(after)->second.end) return;
    ++references_[by_handle_[handle] = std::prev(after)->second.memory];
  }

  // These return the memory that has died.
  std::vector<id> release(id memory) {
    const auto found = references_.find(memory);
    if (found == references_.end() || --found->second > 0) return {};
    references_.erase(found);
    if (by_handle_.size() > 2 * references_.size() + 1024) {
      std::erase_if(by_handle_,
                    [&](const auto& entry) { return !references_.contains(entry.second); });
    }
    return {memory};
  }

  std::vector<id> map(std::uint64_t address, std::uint64_t bytes, std::uint64_t handle) {
    std::vector<id> dead =
        unmap(address, bytes, last_);  // another thread's unmap may not have reached us
    if (const id memory = of_handle(handle)) {
      ++references_[memory];
      mappings_[address] = {address + bytes, memory, ++last_};
    }
    return dead;
  }

  // Spares mappings that were made after `newest`.
  std::vector<id> unmap(std::uint64_t address, std::uint64_t bytes, id newest) {
    std::vector<id> dead;
    for (auto each = mappings_.lower_bound(address);
         each != mappings_.end() && each->first < address + bytes;) {
      if (each->second.made > newest) {
        ++each;
        continue;
      }
      for (const id memory : release(each->second.memory)) dead.push_back(memory);
      each = mappings_.erase(each);
    }
    return dead;
  }

  [[nodiscard]] id newest() const { return last_; }

 private:
  struct mapping {
    std::uint64_t end;
    id memory;
    id made;
  };

  std::unordered_map<std::uint64_t, id> by_handle_;
  std::unordered_map<id, std::int64_t> references_;
  std::map<std::uint64_t, mapping> mappings_;
  id last_ = 0;
};

}  // namespace vramledger
