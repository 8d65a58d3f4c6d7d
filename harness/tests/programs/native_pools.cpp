// A solver whose arrays come from one of the stand-in's native pools. POOL names the class, and the
// words in EDITS change the program. It prints the pool's own count of its peak.

#include "stand_in/native_pools.hpp"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <new>

using vramledger_toy::free_list;
using vramledger_toy::has;
using vramledger_toy::launch;
using vramledger_toy::memory;

// The libraries' own interfaces, behind one. The prefix keeps this from being the user's code.
namespace vramledger_toy {

struct any_pool {
  void* (*take)(std::size_t bytes);
  void (*give)(void* block, std::size_t bytes);
  free_list* list;
};

template <class Pool>
Pool& the() {
  static Pool pool;
  return pool;
}

template <class Pool>
struct of_umpire {
  static void* take(std::size_t bytes) { return the<Pool>().allocate(bytes); }
  static void give(void* block, std::size_t bytes) { the<Pool>().deallocate(block, bytes); }
  static any_pool pool() { return {take, give, &the<Pool>().list}; }
};

template <class Pool>
struct of_ggml {
  static void* take(std::size_t bytes) { return the<Pool>().alloc(bytes, &bytes); }
  static void give(void* block, std::size_t bytes) { the<Pool>().free(block, bytes); }
  static any_pool pool() { return {take, give, &the<Pool>().list}; }
};

struct of_older_rmm {
  using pool_type = rmm::mr::pool_memory_resource;
  static void* take(std::size_t bytes) { return the<pool_type>().do_allocate(bytes, {}); }
  static void give(void* block, std::size_t bytes) {
    the<pool_type>().do_deallocate(block, bytes, {});
  }
  static any_pool pool() { return {take, give, &the<pool_type>().list}; }
};

struct of_rmm_arena {
  using pool_type = rmm::mr::detail::arena_memory_resource_impl;
  static void* take(std::size_t bytes) { return the<pool_type>().allocate({}, bytes, 256); }
  static void give(void* block, std::size_t bytes) {
    the<pool_type>().deallocate({}, block, bytes, 256);
  }
  static any_pool pool() { return {take, give, &the<pool_type>().list}; }
};

struct of_cub {
  using pool_type = cub::CachingDeviceAllocator;
  static void* take(std::size_t bytes) {
    void* block = nullptr;
    return the<pool_type>().DeviceAllocate(0, &block, bytes, nullptr) == 0 ? block : nullptr;
  }
  static void give(void* block, std::size_t /*bytes*/) { the<pool_type>().DeviceFree(0, block); }
  static any_pool pool() { return {take, give, &the<pool_type>().list}; }
};

struct of_amrex {
  static inline const bool reports_after = has("hand_after");
  static void* take(std::size_t bytes) {
    void* block = amrex::The_Arena().alloc(bytes);
    if (reports_after) report_by_hand(block, bytes);
    return block;
  }
  static void give(void* block, std::size_t /*bytes*/) {
    if (reports_after) report_by_hand(block, 0);
    amrex::The_Arena().free(block);
  }
  static any_pool pool() {
    if (!has("no_reservation")) amrex::Arena::Initialize();
    return {take, give, &amrex::The_Arena().list};
  }
};

any_pool pool_named(const std::string& name) {
  using namespace umpire::strategy;
  if (name == "CachingDeviceAllocator") return of_cub::pool();
  if (!has("cold_start")) start_cuda();
  if (name == "QuickPool") return of_umpire<QuickPool>::pool();
  if (name == "DynamicPoolList") return of_umpire<DynamicPoolList>::pool();
  if (name == "FixedPool") return of_umpire<FixedPool>::pool();
  if (name == "pool_memory_resource") return of_older_rmm::pool();
  if (name == "pool_memory_resource_impl")
    return of_umpire<rmm::mr::detail::pool_memory_resource_impl>::pool();
  if (name == "fixed_size_memory_resource_impl")
    return of_umpire<rmm::mr::detail::fixed_size_memory_resource_impl>::pool();
  if (name == "arena_memory_resource_impl") return of_rmm_arena::pool();
  if (name == "ggml_cuda_pool_vmm") return of_ggml<ggml_cuda_pool_vmm>::pool();
  if (name == "ggml_cuda_pool_leg") return of_ggml<ggml_cuda_pool_leg>::pool();
  return of_amrex::pool();
}

}  // namespace vramledger_toy

namespace {

constexpr std::size_t toy_mib = 1 << 20;
vramledger_toy::any_pool pool;
void* volatile kept;

// Its name and its result make it look like a pool's own function.
[[gnu::noinline]] void* get_flux() {
  kept = amrex::The_Arena().alloc(4096);  // direct
  return kept;
}

void break_the_books() {
  amrex::CArena& arena = amrex::The_Arena();
  if (has("outside")) kept = arena.alloc(1001);
  if (has("twice")) kept = arena.alloc(1000);
  if (has("twice")) kept = arena.alloc(1002);
  if (has("overrun")) kept = arena.alloc(512 * toy_mib + 1003);
  if (has("unseen")) arena.free(arena.list.take(64));
}

void resize_in_place() {
  amrex::CArena& arena = amrex::The_Arena();
  void* particles = arena.alloc_in_place(nullptr, 100, 100).first;
  particles = arena.alloc_in_place(particles, 1, 2 * toy_mib).first;
  arena.shrink_in_place(particles, 1000);
  kept = arena.alloc(toy_mib + 5);
  void* moved = arena.alloc_in_place(particles, 1, 3 * toy_mib).first;
  arena.free(particles);
  arena.free(moved);
  arena.free(nullptr);
}

void use_umpire_fully() {
  auto& quick = vramledger_toy::the<umpire::strategy::QuickPool>();
  quick.deallocate(quick.allocate(100), 100);
  quick.coalesce();
  try {
    kept = quick.allocate(std::size_t{1} << 50);
  } catch (const std::bad_alloc&) {
    kept = vramledger_toy::take_from_driver(12345);  // after the throw
  }
  kept = quick.allocate_named("pressure", 5000);
}

// The program's arrays then come from a pool whose chunks are another's blocks.
void nest_pools() {
  pool = vramledger_toy::of_umpire<umpire::strategy::DynamicPoolList>::pool();
  pool.list->upstream = vramledger_toy::of_umpire<umpire::strategy::QuickPool>::take;
}

// Each has an address of its own, and ends with a block that is still live.
void use_a_pool_and_drop_it() {
  static amrex::CArena arenas[300];  // NOLINT(modernize-avoid-c-arrays)
  static int used = 0;
  amrex::CArena* arena = &arenas[used++];
  kept = arena->alloc(7000);
  launch();
  arena->list.drop_chunks();
}

void* churn(void* /*unused*/) {
  for (int turn = 0; turn < 3000; ++turn) pool.give(pool.take(512), 512);
  return nullptr;
}

std::atomic<bool> has_ended{false};

void* churn_on_the_host(void* arena) {
  auto& host = *static_cast<amrex::CArena*>(arena);
  while (!has_ended) host.free(host.alloc(64));
  return nullptr;
}

class threads {
 public:
  threads(bool wanted, void* (*work)(void*), void* argument) : count_(wanted ? 6 : 0) {
    for (int each = 0; each < count_; ++each) pthread_create(&ids_[each], nullptr, work, argument);
  }
  threads(const threads&) = delete;
  threads& operator=(const threads&) = delete;
  ~threads() {
    for (int each = 0; each < count_; ++each) pthread_join(ids_[each], nullptr);
  }

 private:
  int count_;
  pthread_t ids_[6]{};  // NOLINT(modernize-avoid-c-arrays)
};

void use_in_a_child(amrex::CArena& host) {
  const pid_t child = fork();
  if (child == 0) {
    host.free(host.alloc(64));
    pool.give(pool.take(100'000), 100'000);
    _exit(0);
  }
  int status = 1;
  if (waitpid(child, &status, 0) != child || status != 0) std::exit(8);
}

// As a cache of bins sees them: each size once, in an order that SEED chooses.
void take_longer_inputs(std::size_t seed) {
  for (std::size_t input = 0; input < 60; ++input) {
    const std::size_t length = 60 - (input * seed + (seed == 59 ? 59 : 0)) % 60;
    void* states = pool.take(length * length * 900);
    void* scores = pool.take(length * 3000);
    launch();
    pool.give(scores, 1);
    pool.give(states, 1);
  }
}

// Each step's blocks are freed by host functions, which run LAG steps after they were queued.
void free_from_a_stream(int lag) {
  struct step_blocks {
    void* pairs[4];    // NOLINT(modernize-avoid-c-arrays)
    void** vector[2];  // NOLINT(modernize-avoid-c-arrays)
    void* array;
  };
  static step_blocks steps[80];  // NOLINT(modernize-avoid-c-arrays)
  for (int step = 0; step < 60 + lag; ++step) {
    if (step < 60) {
      step_blocks& own = steps[step];
      own = {.vector = {own.pairs, own.pairs + 4}, .array = pool.take(4096)};  // leaked array
      own.pairs[0] = pool.take(toy_mib);
      own.pairs[2] = pool.take(toy_mib);
      launch();
      vramledger_toy::queue_on_stream(amrex_elixir_delete, own.vector);
      if (!has("leak")) vramledger_toy::queue_on_stream(amrex_asyncarray_delete, &own.array);
    }
    if (step < lag) continue;
    amrex_elixir_delete(steps[step - lag].vector);
    if (!has("leak")) amrex_asyncarray_delete(&steps[step - lag].array);
  }
}

// Prints the fastest batch, since a busy host only ever adds time.
void time_the_pool() {
  constexpr int pairs = 20'000;
  pool.give(pool.take(2048), 2048);
  for (int block = 0; block < 100; ++block) kept = pool.take(1024);
  std::clock_t fastest = CLOCKS_PER_SEC;
  for (int batch = 0; batch < 20; ++batch) {
    const std::clock_t start = std::clock();
    for (int pair = 0; pair < pairs; ++pair) pool.give(pool.take(2048), 2048);
    if (const std::clock_t took = std::clock() - start; took < fastest) fastest = took;
  }
  std::printf("ns=%f\n", 1e9 * static_cast<double>(fastest) / CLOCKS_PER_SEC / pairs);
}

void solve(amrex::CArena& host) {
  static amrex::CArena pinned(memory::pinned);
  void* field = pool.take(3 * toy_mib + 100);
  if (has("resident")) kept = pool.take(2 * toy_mib);  // resident
  if (has("resize")) resize_in_place();
  const threads workers(has("threads"), churn, nullptr);
  for (int step = 0; step < 60; ++step) {
    launch();
    void* scratch = pool.take(100'000);
    if (has("leak")) kept = pool.take(4096);  // leak
    if (has("direct")) get_flux();
    if (has("host")) kept = host.alloc(4096);
    if (has("host")) kept = pinned.alloc(4096);
    for (int each = 0; each < 5 && has("short_lived"); ++each) use_a_pool_and_drop_it();
    if (step == 30) break_the_books();
    launch("reduce");
    pool.give(scratch, 100'000);
  }
  if (has("fork")) use_in_a_child(host);
  kept = field;
}

}  // namespace

[[gnu::visibility("default")]] int main() {
  static amrex::CArena host(memory::host);
  const threads early(has("early"), churn_on_the_host, &host);
  const char* name = std::getenv("POOL");
  pool = vramledger_toy::pool_named(name != nullptr ? name : "");
  if (has("cold_start")) {
    pool.list->upstream = [](std::size_t bytes) {
      vramledger_toy::start_cuda();
      return vramledger_toy::take_from_driver(bytes);
    };
  }
  if (has("nested")) nest_pools();
  if (has("umpire")) use_umpire_fully();
  if (const char* seed = std::getenv("SEED")) {
    take_longer_inputs(std::strtoul(seed, nullptr, 10));
  } else if (const char* lag = std::getenv("LAG")) {
    free_from_a_stream(static_cast<int>(std::strtol(lag, nullptr, 10)));
  } else if (has("timed")) {
    time_the_pool();
  } else if (!has("unused")) {
    solve(host);
  }
  has_ended = true;
  std::printf("peak=%zu\n", pool.list->peak);
  if (has("drop")) pool.list->drop_chunks();
}
