#include <nvtx3/nvToolsExt.h>

#include "timing.hpp"
#include "vramledger/vramledger.h"

extern "C" void fortran_bare_ranges(int pairs);
extern "C" void fortran_ranges_by_name(int pairs);
extern "C" void fortran_ranges_by_id(int pairs);

namespace vramledger::bench {
namespace {

using range_loop = void (*)(int pairs);

// A real range has work inside it, so the compiler must not join its two ends.
template <class Begin, class End>
void open_and_close(int pairs, Begin begin, End end) {
  for (int count = 0; count < pairs; ++count) {
    begin();
    benchmark::ClobberMemory();
    end();
    benchmark::ClobberMemory();
  }
}

void bare_ranges(int pairs) {
  open_and_close(
      pairs, [] { nvtxRangePushA("rhs"); }, [] { nvtxRangePop(); });
}

void ranges_by_name(int pairs) {
  open_and_close(
      pairs, [] { vramledger_range_begin("rhs"); }, [] { vramledger_range_end(); });
}

void ranges_by_id(int pairs) {
  open_and_close(
      pairs, [] { vramledger_region_begin(7); }, [] { vramledger_region_end(7); });
}

double nanoseconds_of(range_loop loop) {
  constexpr int pairs = 10'000'000;
  return 1e9 / pairs * seconds_of([&] { loop(pairs); });
}

template <range_loop Bare, range_loop ByName, range_loop ById>
void range_cost(benchmark::UserCounters& counters) {
  vramledger_region_register(7, "rhs");
  std::vector<double> bare;
  std::vector<double> by_name;
  std::vector<double> by_id;
  for (int round = 0; round < 9; ++round) {
    bare.push_back(nanoseconds_of(Bare));
    by_name.push_back(nanoseconds_of(ByName));
    by_id.push_back(nanoseconds_of(ById));
  }
  counters["nvtx_ns"] = median_of(bare);
  counters["by_name_extra_ns"] = median_of(by_name) - median_of(bare);
  counters["by_id_extra_ns"] = median_of(by_id) - median_of(bare);
}

// Goal, in each language: at most 5 ns more than bare NVTX.
[[maybe_unused]] const bool range_benchmark =
    comparison("library/range/c", range_cost<bare_ranges, ranges_by_name, ranges_by_id>);

#ifdef VRAMLEDGER_HAS_FORTRAN
[[maybe_unused]] const bool fortran_range_benchmark =
    comparison("library/range/fortran",
               range_cost<fortran_bare_ranges, fortran_ranges_by_name, fortran_ranges_by_id>);
#endif

}  // namespace
}  // namespace vramledger::bench
