#include "predict/fit/fit.hpp"

#include <fmt/core.h>

#include "common/support/text.hpp"
#include "measure/script_run.hpp"
#include "predict/fit/verdict_doubt.hpp"

namespace vramledger {
namespace {

constexpr std::int64_t largest_tried = std::int64_t{1} << 50;
// The search makes up to a hundred runs, and the param may be a count of steps.
constexpr std::int64_t operations_per_run = 2'000'000;

class trial_runs {
 public:
  trial_runs(const case_file& file, param_values variant, std::string param,
             const model_profile& card)
      : file_(file), variant_(std::move(variant)), param_(std::move(param)), card_(card) {}

  // None where the script cannot run: small values may give negative sizes, and large ones
  // overflow.
  std::optional<measured_run> attempt(std::int64_t value, bool explains = false) {
    variant_[param_] = value;
    try {
      case_spec spec = file_.instantiate(variant_);
      if (spec.watched)
        throw input_error(spec.file(), "the model cannot run a program", "Give fit a script");
      spec.timeout_seconds.reset();
      script_run run =
          predict(spec, card_, {.most_operations = most_operations_, .explains = explains});
      if (most_operations_ == limits::operations) {
        most_operations_ =
            std::min(limits::operations - 1, std::max(operations_per_run, 4 * run.operations));
      }
      return std::move(run.result);
    } catch (const input_error&) {
      last_error_ = std::current_exception();
      return std::nullopt;
    }
  }

  measured_run explained_at(std::int64_t value) {
    std::optional<measured_run> run = attempt(value, /*explains=*/true);
    if (!run) rethrow();
    return *std::move(run);
  }

  // A program that was recorded in strides may refuse the sizes between, or need more at them.
  std::int64_t down_to_recorded_stride(std::int64_t value) {
    variant_[param_] = value;
    const case_spec spec = file_.instantiate(variant_);
    if (!spec.recorded) return value;
    for (const param_choice& choice : spec.recorded->made_by.params) {
      if (choice.name == param_ && value > choice.least)
        return value - (value - choice.least) % choice.stride;
    }
    return value;
  }

  std::string doubt_at(std::int64_t value, double limit) {
    variant_[param_] = value;
    return doubt_about_verdict(file_.instantiate(variant_), card_, limit);
  }

  [[noreturn]] void rethrow() const { std::rethrow_exception(last_error_); }

 private:
  const case_file& file_;
  param_values variant_;
  std::string param_;
  const model_profile& card_;
  std::int64_t most_operations_ = limits::operations;
  std::exception_ptr last_error_;
};

}  // namespace

double memory_for(const fit_question& request, const model_profile& card) {
  return static_cast<double>(request.memory.value_or(card.capacity - card.reserved));
}

double room_for(const fit_question& request, const model_profile& card) {
  const double memory = memory_for(request, card);
  const tolerance& margin = request.margin;
  return memory -
         (margin.kind == tolerance::unit::percent ? memory * margin.amount / 100 : margin.amount);
}

fit_answer fit(const case_file& file, param_values variant, const std::string& param,
               const model_profile& card, double bytes) {
  trial_runs runs(file, std::move(variant), param, card);
  std::int64_t low = 1;
  std::optional<measured_run> smallest = runs.attempt(low);
  while (!smallest && low < largest_tried) smallest = runs.attempt(low *= 2);
  if (!smallest) runs.rethrow();

  const double least = card_bytes_needed(smallest->figures);
  const bool least_fits = least <= bytes;
  bool depends = false;
  std::int64_t high = 2 * low;
  std::optional<measured_run> above = runs.attempt(high);
  for (; above && high < largest_tried; above = runs.attempt(high *= 2)) {
    const double needed = card_bytes_needed(above->figures);
    depends = depends || needed != least;
    if (needed > bytes && depends) break;
    if (least_fits) low = high;
  }
  if (!depends) {
    throw input_error(smallest->file, "memory does not depend on " + quote(param),
                      "Name a param that sizes an array");
  }
  if (!least_fits) return {.run = runs.explained_at(low), .doubt = runs.doubt_at(low, bytes)};
  if (!above) runs.rethrow();
  if (card_bytes_needed(above->figures) <= bytes) {
    throw input_error(smallest->file,
                      "memory stops depending on " + quote(param) + ", so every value fits",
                      "Name a param that sizes an array");
  }
  while (high - low > 1) {
    const std::int64_t middle = low + (high - low) / 2;
    const std::optional<measured_run> run = runs.attempt(middle);
    if (run && card_bytes_needed(run->figures) <= bytes) {
      low = middle;
    } else {
      high = middle;
    }
  }
  const std::int64_t largest = runs.down_to_recorded_stride(low);
  return {
      .value = largest, .run = runs.explained_at(largest), .doubt = runs.doubt_at(largest, bytes)};
}

std::string remark_on_gigabytes(const case_file& file, const param_values& variant,
                                const fit_question& request, const model_profile& card) {
  constexpr std::int64_t gb = 1'000'000'000;
  if (!request.memory || *request.memory % gb != 0) return "";
  const std::string meaning = fmt::format("a GB is 10^9 bytes, so {} GB is {}",
                                          *request.memory / gb, format_bytes(*request.memory));
  fit_question for_all = request;
  for_all.memory.reset();
  const double share = memory_for(request, card) / memory_for(for_all, card);
  if (share < 0.9 || share >= 1) return meaning + "; a card that is sold by that figure has more";
  std::string text =
      fmt::format("{}; the {} has {}", meaning, card.card, format_bytes(memory_for(for_all, card)));
  try {
    const fit_answer whole = fit(file, variant, request.param, card, room_for(for_all, card));
    if (whole.value && whole.doubt.empty())
      text += fmt::format(", in which {} = {} fits", request.param, with_commas(*whole.value));
  } catch (const input_error&) {
    text += ", in which memory sets no limit";
  }
  return text + ". Give no memory to ask for all of the card";
}

}  // namespace vramledger
