#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string_view>

#include "common/base/limits.hpp"

// Tables of fixed capacity with no pointers, so that they can live in a mapped file and be read
// after their process has died. Zeroed memory is an empty table.

namespace vramledger {

// The memory that tables live in. This base class is for ordinary memory, and does nothing.
// `ledger_file_writer` overrides `reserve` to grow its file.
class table_storage {
 public:
  table_storage() = default;
  table_storage(const table_storage&) = delete;
  table_storage& operator=(const table_storage&) = delete;
  virtual ~table_storage() = default;

  // Called before these bytes are first written. Throws if there is no space.
  virtual void reserve(const void* /*start*/, std::size_t /*bytes*/) {}
};

// Rows are only ever added, so a row's number stays valid.
template <class Row, std::size_t Capacity>
class fixed_table {
 public:
  std::uint32_t append(table_storage& storage, const Row& row) {
    if (room() == 0) throw std::length_error("a table is full");
    storage.reserve(&size_, sizeof size_);
    storage.reserve(&rows_[size_], sizeof(Row));
    rows_[size_] = row;
    return size_++;
  }

  // Without the span, GCC computes the row's address again for each field.
  Row& operator[](std::uint32_t row) { return std::span(rows_)[row]; }
  const Row& operator[](std::uint32_t row) const { return std::span(rows_)[row]; }
  std::span<Row> rows() { return {rows_.data(), size_}; }
  [[nodiscard]] std::span<const Row> rows() const { return {rows_.data(), size_}; }

  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] std::size_t room() const { return Capacity - size_; }
  [[nodiscard]] bool is_half_full() const { return size_ > Capacity / 2; }
  // Check this before any other use of a table that was read from a file.
  [[nodiscard]] bool has_valid_size() const { return size_ <= Capacity; }

 private:
  std::uint32_t size_;
  std::array<Row, Capacity> rows_;
};

using text_id = std::uint32_t;

inline constexpr text_id no_text = 0;

// The part of a text that a `text_table` stores.
inline std::string_view stored_part_of(std::string_view text) {
  return text.substr(0, std::min(text.find('\0'), limits::name_bytes));
}

// NUL-terminated texts, one after another. A text's id is its offset.
class text_table {
 public:
  // Whether any `count` texts would still fit.
  [[nodiscard]] bool has_room_for(std::size_t count) const {
    return used_ + count * (limits::name_bytes + 1) < bytes_.size();
  }
  [[nodiscard]] bool is_half_full() const { return used_ > bytes_.size() / 2; }

  text_id add(table_storage& storage, std::string_view text) {
    text = stored_part_of(text);
    if (text.empty()) return no_text;
    if (!has_room_for(1)) throw std::length_error("a table of names is full");
    const text_id start = used_ + 1;  // after the NUL that ends the text before
    storage.reserve(&used_, sizeof used_);
    storage.reserve(&bytes_[start], text.size() + 1);
    std::ranges::copy(text, bytes_.begin() + start);
    used_ += static_cast<text_id>(text.size() + 1);
    return start;
  }

  // Safe for any id, even if the table is damaged.
  std::string_view operator[](text_id start) const {
    if (start >= bytes_.size()) return {};
    return {&bytes_[start],
            strnlen(&bytes_[start], std::min(bytes_.size() - start, limits::name_bytes))};
  }

 private:
  std::uint32_t used_;
  std::array<char, limits::text_bytes> bytes_;
};

}  // namespace vramledger
