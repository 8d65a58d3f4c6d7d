#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

// The two exceptions for bad input. Each says what the problem is, and what to do about it.

namespace vramledger {

// Bad usage or input: the command exits 2.
class input_error : public std::runtime_error {
 public:
  input_error(const std::string& place, const std::string& problem, const std::string& remedy)
      : std::runtime_error(place + ": " + problem + ". " + remedy + "."),
        remedy_start_(place.size() + 2 + problem.size()) {}
  // Repeats the message of an input_error that another process threw.
  explicit input_error(const std::string& whole) : std::runtime_error(whole) {}

  [[nodiscard]] std::string_view without_remedy() const {
    return std::string_view(what()).substr(0, remedy_start_);
  }

 private:
  std::size_t remedy_start_ = std::string_view::npos;
};

// Bad input, found by code that does not know which file or flag it came from. The caller adds that
// place.
class value_error : public std::runtime_error {
 public:
  value_error(const std::string& problem, const std::string& remedy)
      : std::runtime_error(problem), remedy_(remedy) {}

  [[nodiscard]] input_error at(const std::string& place) const {
    return {place, what(), remedy_.what()};
  }

 private:
  std::runtime_error remedy_;  // unlike a string, copies without throwing
};

}  // namespace vramledger
