#pragma once

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>

namespace vramledger {

// Memory of the program's that a payload leads us to. Unwatched, nobody reads it, so a wrong
// offset, length or pointer does no harm there, and must do none here.
class program_bytes {
 public:
  // SIZE_MAX where the program gave no size.
  explicit program_bytes(std::uintptr_t address, std::size_t size = SIZE_MAX)
      : address_(address), size_(address != 0 ? size : 0), is_vouched_for_(size != SIZE_MAX) {}

  [[nodiscard]] bool contains(std::uintptr_t address) const {
    return is_vouched_for_ && address - address_ < size_;
  }

  // What follows the first `offset` bytes, which may be nothing.
  [[nodiscard]] program_bytes after(std::size_t offset) const {
    program_bytes rest = *this;
    rest.address_ += std::min(offset, size_);
    rest.size_ -= std::min(offset, size_);
    return rest;
  }

  // None if it does not fit.
  template <class Value>
  [[nodiscard]] std::optional<Value> read() const {
    Value value;
    return copy_to(&value, sizeof value) == sizeof value ? std::optional(value) : std::nullopt;
  }

  // An unsigned number of up to 8 bytes. CUDA's hosts are all little-endian.
  [[nodiscard]] std::optional<std::uint64_t> read_number(std::size_t bytes) const {
    std::uint64_t number = 0;
    if (bytes > sizeof number || copy_to(&number, bytes) != bytes) return std::nullopt;
    return number;
  }

  // The elements before the first that is all zero, and no more than there are or than `most`.
  [[nodiscard]] std::string until_zero(std::size_t element_bytes, std::size_t most) const {
    constexpr std::size_t elements_at_once = 128;
    std::string found;
    for (std::size_t done = 0; done < most; done += elements_at_once) {
      const std::size_t start = found.size();
      const std::size_t wanted = std::min(elements_at_once, most - done) * element_bytes;
      found.resize(start + wanted);
      const std::size_t readable = start + after(start).copy_to(&found[start], wanted);
      for (std::size_t at = start; at < found.size(); at += element_bytes) {
        const std::size_t end = at + element_bytes;
        if (end > readable || found.find_first_not_of('\0', at) >= end) return found.substr(0, at);
      }
    }
    return found;
  }

 private:
  // Returns how many of the bytes there were.
  std::size_t copy_to(void* target, std::size_t bytes) const {
    bytes = std::min(bytes, size_);
    if (!is_vouched_for_) return copy_by_kernel(static_cast<char*>(target), bytes);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (bytes > 0) std::memcpy(target, reinterpret_cast<const void*>(address_), bytes);
    return bytes;
  }

  // The kernel refuses memory that cannot be read, where we would crash. It may then refuse all of
  // a piece, so no piece goes past the end of a page.
  std::size_t copy_by_kernel(char* target, std::size_t bytes) const {
    constexpr std::size_t smallest_page = 4096;
    std::size_t done = 0;
    while (done < bytes) {
      const std::uintptr_t from = address_ + done;
      const std::size_t piece = std::min(bytes - done, smallest_page - from % smallest_page);
      const iovec ours{target + done, piece};
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      const iovec theirs{reinterpret_cast<void*>(from), piece};
      if (process_vm_readv(getpid(), &ours, 1, &theirs, 1, 0) != static_cast<ssize_t>(piece)) break;
      done += piece;
    }
    return done;
  }

  std::uintptr_t address_;
  std::size_t size_;
  bool is_vouched_for_;
};

}  // namespace vramledger
