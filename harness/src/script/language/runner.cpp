#include "script/language/runner.hpp"

#include <fmt/core.h>

#include <chrono>
#include <set>
#include <utility>

#include "common/base/hash.hpp"
#include "common/base/palette.hpp"
#include "script/language/markers.hpp"
#include "script/language/operation_budget.hpp"
#include "script/language/values.hpp"
#include "script/language/workspace.hpp"

namespace vramledger {
namespace {

using clock = std::chrono::steady_clock;

// Calls may nest 256 deep, each holding a few ranges and loops.
constexpr int deepest_blocks = 8 * limits::nesting;

struct unknown_gauge {
  gauge measure;
};

class runner {
 public:
  runner(const case_spec& spec, device& gpu, const script_output& output,
         const script_options& options)
      : spec_(spec),
        script_(*spec.operations),
        gpu_(gpu),
        options_(options),
        output_(output),
        arrays_(gpu, output.sink, script_.pool_allowance),
        budget_(script_, options.most_operations),
        result_(spec.blank_run()) {
    if (const auto context = gpu.context_bytes())
      output_.sink.take(events::bare_context{0, *context});
    values_.read_gauge = [this](gauge measure) {
      if (const auto level = output_.level_of(measure)) return *level;
      throw unknown_gauge{measure};
    };
  }

  script_run run() {
    result_.device = gpu_.identity();
    try {
      run_phases();
    } catch (const value_error& error) {
      throw error.at(place());
    } catch (const device_error& error) {
      const bool is_memory = dynamic_cast<const out_of_memory*>(&error) != nullptr;
      cut_short(result_,
                fmt::format("{}, at {}. {}", error.what(), place(),
                            is_memory ? "Make the case smaller; vramledger fit finds a size"
                                      : "Run it again with --verbose to see how far it gets"));
    }
    return {.result = std::move(result_),
            .used_managed = arrays_.used_managed(),
            .operations = budget_.spent()};
  }

 private:
  // Opens a range for the sink and for profilers.
  template <class Body>
  void in_range(const std::string& name, std::optional<std::uint32_t> color, Body body) {
    const range_tree::child inner = output_.ranges.enter(range_, name);
    if (inner.placed == range_tree::fit::no_room) {
      throw value_error(fmt::format("past the limit of {} ranges, nested at most {} deep",
                                    limits::ranges, limits::nesting),
                        "Keep step numbers out of the names of ranges");
    }
    const profiler_range marker(options_.markers, name,
                                color.value_or(palette_color(stable_hash(name))));
    const range_id outer = std::exchange(range_, inner.range);
    output_.sink.take(events::range_begin{.name = name, .range = inner.range});
    body();
    output_.sink.take(events::range_end{.range = inner.range});
    range_ = outer;
  }

  [[nodiscard]] std::string place() const {
    const std::string where = current_ != nullptr ? current_->place : spec_.file();
    return values_.step ? fmt::format("{} (step {})", where, *values_.step) : where;
  }

  void run_phases() {
    run_phase(script_.setup);
    output_.sink.take(events::step::setup_ends);
    if (!result_.asked.counted && !spec_.recorded) {
      result_.asked.counted_terms = arrays_.counted_terms();
      result_.asked.counted = 0;
      for (const auto& [name, bytes] : result_.asked.counted_terms) *result_.asked.counted += bytes;
    }
    run_phase(script_.step);
    run_phase(script_.teardown);
  }

  // A phase may lie in several nested ranges, of which `level` are open already.
  void run_phase(const phase& which, std::size_t level = 0) {
    if (!which.body) return;
    if (level + 1 < which.ranges.size()) {
      return in_range(which.ranges[level], {}, [&] { run_phase(which, level + 1); });
    }
    const bool stepping = &which == &script_.step;
    const std::int64_t times = stepping ? script_.steps : 1;
    current_ = nullptr;
    budget_.require_room(*which.body, times);
    for (std::int64_t step = 0; step < times; ++step) {
      if (stepping) {
        values_.step = step;
        output_.sink.take(events::step::begins);
        if (options_.progress) options_.progress(step, times);
      }
      in_range(which.ranges.back(), {}, [&] {
        run_block(*which.body);
        gpu_.synchronize();
        arrays_.read_driver(range_);
      });
      if (stepping) output_.sink.take(events::step::ends);
    }
    values_.step.reset();
  }

  // Charges one operation to the budget, and one for each further block that was touched. Checks
  // the time-out now and then.
  void tick() {
    budget_.spend(1 + arrays_.blocks_touched() -
                  std::exchange(blocks_charged_, arrays_.blocks_touched()));
    if (!spec_.timeout_seconds || ++ticks_ % 1024 != 0) return;
    if (std::chrono::duration<double>(clock::now() - start_).count() < *spec_.timeout_seconds)
      return;
    throw device_error(fmt::format("the case timed out after {:g} s", *spec_.timeout_seconds));
  }

  void run_block(const operations& body) {
    if (++depth_ > deepest_blocks)
      throw value_error("ranges, repeats and calls are nested too deep", "Flatten the script");
    tick();
    for (const operation& each : body) {
      current_ = &each;
      if (&each != body.data()) tick();
      if (each.condition && each.condition->evaluate(values_) == 0) continue;
      std::visit(
          [&](const auto& action) {
            if (options_.log) log(each, action);
            perform(action);
          },
          each.action);
    }
    --depth_;
  }

  template <class Action>
  void log(const operation& each, const Action& action) const {
    std::string line = place() + ": " + each.verb;
    if constexpr (requires { action.name.text(values_); }) line += " " + action.name.text(values_);
    if constexpr (requires { action.kernel; }) line += " " + std::string(name_of(action.kernel));
    if constexpr (requires { action.size; }) {
      if (const auto layout = layout_of(action.size))
        line += " " + format_bytes(layout->field_bytes * layout->fields.value_or(1));
    }
    options_.log(line);
  }

  [[nodiscard]] std::optional<array_layout> layout_of(const op::array_size& size) const {
    array_layout layout{size.is_approximate ? options_.approximate_size_factor : 1};
    for (const expression& factor : size.factors) {
      layout.field_bytes = checked_multiply(layout.field_bytes, as_size(factor.evaluate(values_)));
    }
    if (size.fields) layout.fields = as_count(size.fields->evaluate(values_), limits::fields);
    as_size(checked_multiply(as_size(layout.field_bytes), layout.fields.value_or(1)));
    return layout;
  }

  [[nodiscard]] std::optional<array_layout> layout_of(
      const std::optional<op::array_size>& size) const {
    return size ? layout_of(*size) : std::nullopt;
  }

  [[nodiscard]] origin origin_of(const name_template& name) const {
    return {.range = range_, .label = name.label(values_), .place = current_->place};
  }

  void report_broken(const std::string& message, const std::string& array) {
    if (!reported_.insert(current_).second) return;
    result_.broken_assertions.push_back({.range = output_.ranges.ranges().path_of(range_),
                                         .message = message,
                                         .array = array,
                                         .statement = current_->place,
                                         .moment = place()});
  }

  void perform(const op::allocate& action) {
    const std::string name = action.name.text(values_);
    if (action.is_another) arrays_.stack_current_block(name);
    arrays_.allocate(name, origin_of(action.name), *layout_of(action.size), action.kind,
                     action.counted);
    if (!scoped_arrays_.empty()) scoped_arrays_.back().insert(name);
  }
  void perform(const op::free& action) {
    arrays_.free(action.name.text(values_), action.kind, action.which, range_);
  }
  void perform(const op::overhead& action) {
    arrays_.add_overhead(as_size(action.bytes.evaluate(values_)), range_);
  }
  void perform(const op::map& action) {
    arrays_.map(action.name.text(values_), origin_of(action.name), layout_of(action.size),
                action.copy_in, action.counted);
  }
  void perform(const op::unmap& action) {
    arrays_.unmap(action.name.text(values_), action.copy_out, range_);
  }
  void perform(const op::swap& action) {
    arrays_.swap_storage(action.first.text(values_), action.second.text(values_));
  }
  void perform(const op::prefetch& action) {
    arrays_.prefetch(action.name.text(values_), action.to);
  }
  void perform(const op::advise& action) {
    arrays_.advise(action.name.text(values_), action.advice, action.location);
  }
  void perform(const op::create& action) {
    arrays_.create(action.name.text(values_), origin_of(action.name), action.kind);
  }
  void perform(const op::destroy& action) {
    arrays_.destroy(action.name.text(values_), action.kind);
  }
  void perform(const op::profiler& action) { gpu_.set_profiler(action.on); }

  // The host stays among those that access the array, so that it can read without moving the pages.
  void perform(const op::prefer_gpu& action) {
    const std::string name = action.name.text(values_);
    arrays_.advise(name, advice_kind::preferred_location, side::device);
    arrays_.advise(name, advice_kind::accessed_by, side::host);
    arrays_.prefetch(name, side::device);
  }

  bool use_stack(std::int64_t bytes, std::string_view kernel) {
    if (bytes <= largest_stack_.bytes_of_a_thread) return gpu_.use_stack(bytes);
    const std::optional<std::int64_t> before = gpu_.bytes_above_context();
    const bool is_right = gpu_.use_stack(bytes);
    const std::optional<std::int64_t> after = gpu_.bytes_above_context();
    largest_stack_.kernel = kernel;
    largest_stack_.bytes_of_a_thread = bytes;
    largest_stack_.bytes_of_all_threads += before && after ? *after - *before : 0;
    output_.sink.take(largest_stack_);
    return is_right;
  }

  void perform(const op::compute& action) {
    const std::int64_t stack = as_count(action.stack.evaluate(values_), limits::stack_bytes);
    const auto check_result = [&](bool right, const std::string& output) {
      if (!right)
        report_broken(fmt::format("the {} kernel gave a wrong result", name_of(action.kernel)),
                      output);
    };
    kernel_arrays_.clear();
    for (const name_template& name : action.arrays) {
      kernel_arrays_.push_back(name.text(values_));
      if (action.kernel != kernel_kind::fill && kernel_arrays_.size() < action.arrays.size())
        continue;
      check_result(arrays_.compute(action.kernel, kernel_arrays_), kernel_arrays_[0]);
      kernel_arrays_.clear();
    }
    if (stack > 0) check_result(use_stack(stack, name_of(action.kernel)), "(stack)");
    arrays_.read_driver(range_);
  }

  void perform(const op::mempool& action) {
    if (action.keep) gpu_.set_mem_pool_threshold(as_size(action.keep->evaluate(values_)));
    if (action.trim) gpu_.trim_mem_pool(as_size(action.trim->evaluate(values_)));
    arrays_.read_driver(range_);
  }

  void perform(const op::range& action) {
    in_range(action.name.text(values_), action.color, [&] {
      if (!action.is_scoped) return run_block(action.body);
      scoped_arrays_.emplace_back();
      run_block(action.body);
      for (const std::string& name : scoped_arrays_.back())
        arrays_.free(name, {}, which_blocks::all, range_);
      scoped_arrays_.pop_back();
    });
  }

  void perform(const op::repeat& action) {
    const std::int64_t times = as_count(action.times.evaluate(values_), INT64_MAX);
    budget_.require_room(action.body, times);
    values_.slots.emplace_back();
    for (std::int64_t index = 0; index < times; ++index) {
      values_.slots.back().value = index;
      run_block(action.body);
    }
    values_.slots.pop_back();
  }

  [[nodiscard]] argument argument_for(const op::call::passed_argument& given) const {
    if (const auto slot = given.value ? given.value->lone_variable() : std::nullopt)
      return values_.slots[values_.base + *slot];
    argument passed;
    if (given.value) passed.value = given.value->evaluate(values_);
    if (given.name) {
      passed.name = given.name->text(values_);
      passed.label = given.name->label(values_);
    }
    return passed;
  }

  void perform(const op::call& action) {
    if (++calls_ > limits::nesting) {
      throw value_error(fmt::format("calls are nested deeper than {} levels", limits::nesting),
                        "End the recursion with an \"if\"");
    }
    const std::size_t frame = values_.slots.size();
    for (const op::call::passed_argument& given : action.arguments)
      values_.slots.push_back(argument_for(given));
    const std::size_t caller = std::exchange(values_.base, frame);
    run_block(script_.defines[action.define]);
    values_.base = caller;
    values_.slots.resize(frame);
    --calls_;
  }

  void perform(const op::assertion& action) {
    try {
      if ((action.that.evaluate(values_) != 0) != action.wanted) report_broken(action.message, "");
    } catch (const unknown_gauge& unknown) {
      if (!reported_.insert(current_).second) return;
      result_.faults.push_back(
          fmt::format("the assertion at {} reads {}, which is unknown in this run. Assert on a "
                      "gauge that is known",
                      place(), name_of(unknown.measure)));
    }
  }

  const case_spec& spec_;
  const script& script_;
  device& gpu_;
  const script_options& options_;
  const script_output& output_;
  workspace arrays_;
  operation_budget budget_;
  measured_run result_;
  bindings values_;
  range_id range_ = root_range;
  const operation* current_ = nullptr;
  std::set<const operation*> reported_;
  std::vector<std::set<std::string>> scoped_arrays_;  // by open scoped range
  std::vector<std::string> kernel_arrays_;
  events::kernel_stack largest_stack_;
  clock::time_point start_ = clock::now();
  std::int64_t ticks_ = 0;
  std::int64_t blocks_charged_ = 0;
  int depth_ = 0;
  int calls_ = 0;
};

}  // namespace

script_run execute_script(const case_spec& spec, device& gpu, const script_output& output,
                          const script_options& options) {
  return runner(spec, gpu, output, options).run();
}

}  // namespace vramledger
