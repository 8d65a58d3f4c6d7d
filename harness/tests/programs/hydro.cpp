#ifdef HYDRO_MOVED
#line 6  // as if three lines had been added above
#endif
// A program for the stand-in driver as people have them: no ranges, and its arrays behind wrappers.
// HYDRO names the edits to act out, and a comment of that name marks the line of each.

#include <cuda.h>

#include <cstdlib>
#include <cstring>
#include <vector>

#include "stand_in/openacc.hpp"
#include "stand_in/stand_in.hpp"

namespace hydro {

constexpr std::size_t kib = 1024;
constexpr std::size_t mib = 1024 * kib;

bool has(const char* edit) {
  const char* edits = std::getenv("HYDRO");
  return edits != nullptr && std::strstr(edits, edit) != nullptr;
}

void check(CUresult result) {
  if (result != CUDA_SUCCESS) std::exit(9);
}

[[gnu::noinline]] CUdeviceptr take(std::size_t bytes) {
  CUdeviceptr address = 0;
  check(cuMemAlloc(&address, bytes));
  return address;
}

template <class T>
struct buffer {
  explicit buffer(std::size_t bytes) : data(take(bytes)) {}
  void release() const { check(cuMemFree(data)); }

  CUdeviceptr data;
};

// It has several callers, and is no wrapper.
[[gnu::noinline]] void summarize() {
  const buffer<double> mass(2 * kib);
  const buffer<double> energy(2 * kib);  // summary
  stand_in::launch("field_summary");
  mass.release();
  if (!has("summary")) energy.release();
}

// It has one, and is a wrapper only if the user says so.
[[gnu::noinline]] CUdeviceptr borrow_halo() {
  const buffer<float> halo(8 * kib);  // inside
  stand_in::launch("pack_halo");
  return halo.data;
}

[[gnu::noinline]] CUdeviceptr allocate_doubles(std::size_t count) {
  return take(count * sizeof(double));
}

// Its last call, and that function's, are compiled as jumps, which leave no frames.
[[gnu::noinline]] CUdeviceptr make_history() {
  stand_in::launch("clear_history");
  return allocate_doubles(512);  // last
}

// So is this one, which goes through the linker's stub into another library.
[[gnu::noinline]] CUresult make_table() {
  static CUdeviceptr table = 0;
  stand_in::launch("clear_table");
  return cuMemAlloc(&table, 4 * kib);  // table
}

// And this one, which the runtime hands on to its plugin.
[[gnu::noinline]] CUdeviceptr make_mask() {
  stand_in::launch("clear_mask");
  return stand_in::acc_malloc(4 * kib);  // mask
}

[[gnu::noinline]] void advance(int step) {
  const buffer<double> minima(2 * kib);                   // forgotten
  const buffer<double> maxima(2 * kib);                   // elsewhere
  const buffer<int> work(has("larger") ? 2 * mib : mib);  // larger
  stand_in::launch(has("renamed") ? "_Z9time_stepPd" : "_Z14calc_dt_kernelPd");
  if (!has("forgotten")) minima.release();
  if (!has("elsewhere")) maxima.release();
  work.release();

  const CUdeviceptr halo = borrow_halo();  // halo
  const buffer<double> snapshot(2 * kib);  // tenth
  for (const char* kernel : {"advect", "advect", "reset"}) stand_in::launch(kernel);
  if (has("kernel")) stand_in::launch("_Z10new_kernelv");
  if (!has("halo")) check(cuMemFree(halo));
  if (!has("tenth") || step % 10 != 3) snapshot.release();
}

}  // namespace hydro

namespace amrex {

struct CArena {
  [[gnu::noinline]] CUdeviceptr alloc(std::size_t bytes) {
    return hunk = hydro::take(bytes) + hunk;
  }
  CUdeviceptr hunk = 0;
};

}  // namespace amrex

int main() {
  using namespace hydro;
  CUcontext context = nullptr;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));

  std::vector<buffer<double>> fields;
  fields.emplace_back(8 * mib);
  fields.emplace_back(12 * mib);
  if (has("array")) fields.emplace_back(4 * kib);  // array
  if (has("last")) make_history();
  if (has("table")) check(make_table());
  if (has("mask")) make_mask();
  if (has("arena")) amrex::CArena().alloc(252 * mib);
  check(cuMemFree(allocate_doubles(8 * mib)));  // a peak that hides what comes later
  summarize();
  for (int step = 1; step <= (has("longer") ? 50 : 40); ++step) {
    advance(step);
    if (step % 10 == 0) summarize();
  }
  summarize();
  for (const buffer<double>& field : fields) field.release();
}
