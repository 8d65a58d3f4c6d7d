#pragma once

#include <stdexcept>
#include <string>

namespace vramledger {

// Bad usage or input: the command exits 2.
class input_error : public std::runtime_error {
 public:
  input_error(const std::string& place, const std::string& problem, const std::string& remedy)
      : std::runtime_error(place + ": " + problem + ". " + remedy + ".") {}
  // Passes on the text of one that another process threw.
  explicit input_error(const std::string& whole) : std::runtime_error(whole) {}
};

// A fault found by code that doesn't know which file it is working for. The caller adds the place.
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
