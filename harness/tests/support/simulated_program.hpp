#pragma once

#include <fmt/core.h>

#include <functional>
#include <map>
#include <set>

#include "gate/baselines/baseline_store.hpp"
#include "measure/collect.hpp"
#include "support/model_run.hpp"
#include "watch/core/watcher.hpp"

// Watches programs that are plain functions, in this process, as exec would watch real ones.

namespace vramledger::test {

class simulated_gpu {
 public:
  explicit simulated_gpu(const program& flags)
      : core_({.folder = records_.path(), .step = flags.step, .warmup = flags.warmup}) {
    hears_launches = true;
    enter().switch_launches_with([](bool reports) noexcept {
      hears_launches = reports;
      return true;
    });
    enter().add_device(0);
  }

  // Each name is a line of its own. `callers` are the frames outside it, innermost first.
  std::uint64_t alloc(const std::string& line, std::int64_t bytes = kib,
                      gauge measure = gauge::allocated, const std::string& caller = "main") {
    const std::array<named_frame, 2> frames{
        {{line, "code.cpp", number_of(line)}, {caller, "main.cpp", number_of(caller)}}};
    emit(events::acquire{
        .key = {++blocks_}, .bytes = bytes, .measure = measure, .origin = {.frames = frames}});
    return blocks_;
  }
  // A chunk of PyTorch's pool, a tensor in it, or a compiler's trial.
  std::uint64_t alloc_in_pool(const std::string& line, std::int64_t bytes,
                              block_role role = block_role::array) {
    const pool_id pool = enter().pool_named("PyTorch", pool_memory::announced);
    const std::array<named_frame, 1> frames{{{line, "code.cpp", number_of(line)}}};
    const bool is_a_chunk = role == block_role::pool;
    keys_[++blocks_] = is_a_chunk ? block_key{blocks_} : block_key{blocks_, id_space::pooled, pool};
    enter().grow_pool(is_a_chunk ? pool : 0);
    emit(events::acquire{.key = keys_[blocks_],
                         .bytes = bytes,
                         .measure = is_a_chunk ? gauge::allocated : gauge::pooled,
                         .role = role,
                         .origin = {.frames = frames}});
    enter().grow_pool(0);
    return blocks_;
  }
  process_facts& facts() { return core_.facts(); }
  void free(std::uint64_t block) {
    emit(events::release{keys_.contains(block) ? keys_.extract(block).mapped() : block_key{block}});
  }
  void free(std::vector<std::uint64_t>& blocks) {
    for (const std::uint64_t block : std::exchange(blocks, {})) free(block);
  }
  void launch(const std::string& kernel) {
    if (hears_launches) emit(events::launch{kernel});
  }
  void launch(const std::string& kernel, int times) {
    while (times-- > 0) launch(kernel);
  }
  void step_optimizer() { emit(events::launch{.is_framework_step = true}); }
  void in_range(const std::string& name, const std::function<void()>& body) {
    emit(events::range_begin{name});
    body();
    emit(events::range_end{});
  }
  // These threads never end.
  void on_thread(int number, const std::function<void()>& body) {
    std::shared_ptr<watched_thread>& other = other_threads_[number];
    if (!other) other = std::make_shared<watched_thread>();
    std::swap(thread_, other);
    body();
    std::swap(thread_, other);
  }
  void emit(const event& what) {
    enter().emit(what);
    core_.launches().settle();
  }

  const process_tables& finish() {
    process_facts& facts = core_.facts();
    facts.started_driver = facts.ended = 1;
    facts.rank = -1;
    facts.cards[0].name.set("Simulated");
    return core_.tables();
  }
  [[nodiscard]] std::uintmax_t record_bytes() const {
    return file_size(*std::filesystem::directory_iterator(records_.path()));
  }

  static inline bool hears_launches = true;

 private:
  static int number_of(const std::string& line) {
    return 1 + static_cast<int>(stable_hash(line) % 1'000'000);
  }
  intake enter() { return {core_, *thread_}; }

  temporary_folder records_;
  watcher core_;
  std::shared_ptr<watched_thread> thread_ = std::make_shared<watched_thread>();
  std::map<int, std::shared_ptr<watched_thread>> other_threads_;
  std::uint64_t blocks_ = 0;
  std::map<std::uint64_t, block_key> keys_;  // of those in the pool
};

using simulated_code = std::function<void(simulated_gpu&)>;

// One program's baseline, and its runs beside that.
class simulated_project {
 public:
  [[nodiscard]] measured_run run(const simulated_code& code, const program& flags = {}) const {
    simulated_gpu gpu(flags);
    code(gpu);
    case_spec spec{.name = "it", .watched = flags};
    if (gpu.finish().ledger.devices[0].readings == reading_status::none)
      spec.asked.tolerances[gauge::measured] = {tolerance::unit::off};
    const auto earlier = [this](const measured_run&) {
      return stored_.profile ? std::optional(stored_.profile->figures) : std::nullopt;
    };
    auto* tables = const_cast<process_tables*>(&gpu.finish());  // as the launcher's own copy
    frame_reader frames;
    return collect_results(spec, {.processes = {tables}}, earlier, frames).at(0);
  }

  // The lines for which it is refused. If there are none, the baseline is stored.
  std::vector<std::string> update(const simulated_code& code, bool accepts_debt = false,
                                  const program& flags = {}) {
    return update(run(code, flags), accepts_debt);
  }
  std::vector<std::string> update(const measured_run& measured, bool accepts_debt = false) {
    const approval outcome = approve(measured, stored_, {.accept_all_debt = accepts_debt});
    std::vector<std::string> refused = outcome.refusals;
    for (const finding& each : outcome.unaccepted) refused.push_back(line_of(each));
    if (outcome.profile) stored_.profile = parse_baseline(text_of(*outcome.profile), "it.json");
    return refused;
  }

  [[nodiscard]] judgement judge(const simulated_code& code, const program& flags = {}) const {
    return judged(run(code, flags), stored_, true);
  }

  // "pass", or the first finding's check and line, or why it is unknown.
  [[nodiscard]] std::string check(const simulated_code& code, const program& flags = {}) const {
    const judgement outcome = judge(code, flags);
    if (outcome.outcome == verdict::pass) return "pass";
    if (outcome.findings.empty()) return "unknown: " + testing::PrintToString(outcome.problems);
    return fmt::format("{} {}", name_of(outcome.findings[0].raised), line_of(outcome.findings[0]));
  }

  [[nodiscard]] const baseline& stored() const { return *stored_.profile; }

 private:
  static std::string line_of(const finding& found) {
    return found.suspects.empty() ? found.message : found.suspects[0].name;
  }

  stored_baselines stored_;
};

// The first `usual` seeds, or as many as VRAMLEDGER_PROGRAMS asks for, and those that are given.
inline std::set<unsigned> seeds_to_try(unsigned usual, std::set<unsigned> seeds = {}) {
  const std::string wanted(environment("VRAMLEDGER_PROGRAMS"));
  for (unsigned seed = wanted.empty() ? usual : std::stoul(wanted); seed > 0;) seeds.insert(--seed);
  return seeds;
}

inline program with_step_kernel(const std::string& kernel) {
  return {.step = {.kernel = kernel}};
}

}  // namespace vramledger::test
