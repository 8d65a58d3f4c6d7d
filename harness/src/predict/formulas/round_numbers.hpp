#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace vramledger {

// The numbers that people choose as a limit, from `least` to `most`, the roundest first: powers of
// two, of ten, small multiples of either, and any up to 32.
inline std::vector<std::int64_t> round_numbers_between(std::int64_t least, std::int64_t most) {
  std::vector<std::int64_t> numbers;
  const auto add = [&](std::int64_t number) {
    if (number >= least && number <= most && std::ranges::count(numbers, number) == 0)
      numbers.push_back(number);
  };
  for (const std::int64_t multiple : {1, 3, 5, 2, 4, 8, 25}) {
    for (const std::int64_t base : {2, 10}) {
      for (std::int64_t number = multiple; number <= std::min(most, INT64_MAX / base);
           number *= base)
        add(number);
    }
  }
  for (std::int64_t number = 0; number <= 32; ++number) add(number);
  return numbers;
}

inline bool is_round(std::int64_t number) {
  return !round_numbers_between(number, number).empty();
}

}  // namespace vramledger
