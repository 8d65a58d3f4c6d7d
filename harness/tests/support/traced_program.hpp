#pragma once

#include <functional>

#include "measure/summary/trace_reading.hpp"
#include "predict/recording/case_document.hpp"
#include "predict/recording/stale_check.hpp"
#include "script/language/recipe_reader.hpp"
#include "support/model_run.hpp"
#include "watch/core/watcher.hpp"

// Records programs that are plain functions, through a watcher in this process.

namespace vramledger::test {

class traced_gpu {
 public:
  // Each name is a line of its own, and a label.
  std::uint64_t alloc(const std::string& name, std::int64_t bytes,
                      gauge measure = gauge::allocated) {
    const std::array<named_frame, 1> frames{
        {{name, "code.cpp", next_line.value_or(stable_hash(name) % 100'000)}}};
    block_key& key = keys_.emplace_back(block_key{keys_.size()});
    if (measure == gauge::pooled)
      key = {key.address, id_space::pooled, enter().pool_named("PyTorch", pool_memory::announced)};
    enter().emit(events::acquire{.key = key,
                                 .bytes = bytes,
                                 .measure = measure,
                                 .origin = {.name = name, .frames = frames}});
    sizes_.push_back(bytes);
    peak_ = std::max(peak_, level_ += bytes);
    return key.address;
  }
  std::uint64_t tensor(const std::string& name, std::int64_t bytes) {
    return alloc(name, bytes, gauge::pooled);
  }
  void free(std::uint64_t block) {
    enter().emit(events::release{keys_.at(block)});
    level_ -= sizes_.at(block);
  }
  void free(const std::vector<std::uint64_t>& blocks) {
    for (const std::uint64_t block : blocks) free(block);
  }
  void temporary(const std::string& name, std::int64_t bytes) { free(alloc(name, bytes)); }
  void launch(const std::string& kernel = "advance") { enter().emit(events::launch{kernel}); }
  void emit(const event& what) { enter().emit(what); }

  [[nodiscard]] std::int64_t peak() const { return peak_; }

  measured_run measured() {
    stack_namer namer(core_.tables().stacks, nullptr);
    const summary_options options{&namer};
    measured_run result{.figures =
                            summarize(core_.tables().ledger, core_.tables().ranges, 0, options)};
    result.trace = std::make_shared<block_trace>(read_trace(core_.tables(), 0, options));
    return result;
  }

  std::optional<int> next_line;

 private:
  intake enter() { return {core_, *thread_}; }

  temporary_folder records_;
  watcher core_{{.folder = records_.path(), .keeps_trace = true}};
  std::shared_ptr<watched_thread> thread_ = std::make_shared<watched_thread>();
  std::vector<block_key> keys_;
  std::vector<std::int64_t> sizes_;
  std::int64_t level_ = 0;
  std::int64_t peak_ = 0;
};

using test_program = std::function<void(traced_gpu&, const param_values&)>;
using param_ranges = std::map<std::string, std::string>;

inline measured_run traced_run_of(const test_program& code, const param_values& size) {
  traced_gpu gpu;
  code(gpu, size);
  return gpu.measured();
}

inline std::int64_t true_peak_of(const test_program& code, const param_values& size) {
  traced_gpu gpu;
  code(gpu, size);
  return gpu.peak();
}

inline recording recording_of(const test_program& code, const param_ranges& params) {
  recipe made_by{{.command = {"program"}}};
  for (const auto& [name, text] : params) made_by.params.push_back(parse_param_choice(name, text));
  const auto run_at = [&](const param_values& size, std::size_t, std::size_t) {
    return traced_run_of(code, size);
  };
  return record_program(made_by, run_at);
}

// The text of its case.
inline std::string recorded_case_of(const test_program& code, const param_ranges& params) {
  return case_document().with(recording_of(code, params), {});
}

// Why it cannot be recorded.
inline std::string refusal_of(const test_program& code, const param_ranges& params) {
  try {
    return "recorded: " + recorded_case_of(code, params);
  } catch (const value_error& error) {
    return error.at("program").what();
  }
}

inline measured_run predicted(const std::string& text, const param_values& size) {
  return predict(case_file({"case.json", text}).instantiate(size),
                 load_model_profile(default_model))
      .result;
}

inline std::int64_t predicted_peak(const std::string& text, const param_values& size,
                                   gauge measure = gauge::allocated) {
  return static_cast<std::int64_t>(predicted(text, size).figures[measure].or_zero(number::peak));
}

// "name: detail" of the first array at fault; empty if the case is not stale.
inline std::string staleness_text(const std::string& text, const test_program& code) {
  const case_file file({"case.json", text});
  const param_values size = file.instantiate({}).recorded->sizes.back();
  const std::optional<staleness> stale = staleness_of(file, {size, traced_run_of(code, size)});
  return stale ? stale->arrays.at(0).name + ": " + stale->arrays.at(0).detail : "";
}

}  // namespace vramledger::test
