#pragma once

#include "support/sandbox.hpp"

namespace vramledger::test {

// What gpu/every_kind.cpp must show, whether it runs on a GPU or its recorded calls are replayed.
inline void expect_every_kind(const json& entry) {
  struct figure_in_range {
    const char* range;
    const char* gauge;
    std::int64_t peak;
    std::int64_t left;
  };
  constexpr std::int64_t mb = 1 << 20;
  for (const figure_in_range& expected :
       std::initializer_list<figure_in_range>{{"plain", "allocated", 1000, 0},
                                              {"pitched", "allocated", 51'200, 0},
                                              {"array", "allocated", 40'000, 0},
                                              {"mipmap", "allocated", 21'504, 0},
                                              {"ordered", "allocated", 3 * mb, 0},
                                              {"per-thread", "allocated", 5000, 0},
                                              {"own-pool", "allocated", 7 * mb, 0},
                                              {"capture", "allocated", 0, 0},
                                              {"graph-launch", "allocated", 100 * mb, 0},
                                              {"graph-nodes", "allocated", 9 * mb, 0},
                                              {"graph-nodes", "graphs", 1, 0},
                                              {"vmm", "allocated", 4 * mb, 0},
                                              {"vmm-still-mapped", "allocated", 2 * mb, 2 * mb},
                                              {"pinned", "pinned", 6000, 0},
                                              {"registered", "pinned", 8192, 0},
                                              {"objects", "streams", 2, 1},
                                              {"objects", "events", 1, 0},
                                              {"module", "modules", 1, 0},
                                              {"second-context", "contexts", 1, 0},
                                              {"second-context", "allocated", 777, 777},
                                              {"refused", "allocated", 0, 0},
                                              {"before-reset", "allocated", 11 * mb, 11 * mb},
                                              {"after-reset", "allocated", 333, 0}}) {
    json figures = range_of(entry, expected.range, expected.gauge);
    EXPECT_EQ(figures["peak"], expected.peak) << expected.range << " " << expected.gauge;
    EXPECT_EQ(figures["left"], expected.left) << expected.range << " " << expected.gauge;
  }
  EXPECT_EQ(entry["gauges"]["allocated"]["left"], 13 * mb + 777);
}

}  // namespace vramledger::test
