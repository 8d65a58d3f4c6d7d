#include "gate/blame/findings.hpp"

#include <fmt/core.h>

#include <set>

#include "common/data/memory_kind.hpp"
#include "common/support/text.hpp"
#include "gate/blame/blame_finder.hpp"
#include "gate/blame/growth_findings.hpp"
#include "gate/blame/pool_blame.hpp"

namespace vramledger {
namespace {

// "(baseline 1 MiB, +4 KiB)".
std::string rise_text(gauge measure, double value, double stored) {
  return fmt::format("(baseline {}, +{})", format_level(measure, stored),
                     format_level(measure, value - stored));
}

blamed_range blame_for_owner(const row& failed) {
  return {.range = failed.range,
          .cause = cause_of(failed.of_owner->shown()),
          .suspects = {suspect_for(*failed.of_owner, failed.which)}};
}

class finding_writer {
 public:
  explicit finding_writer(const table& compared) : table_(compared), blame_(compared.owners) {}

  std::vector<finding> write() {
    std::map<std::pair<gauge, number>, std::set<std::string_view>> ranges_of_failed_owners;
    for (const row& each : table_.rows) {
      if (each.fails() && each.of_owner != nullptr && each.what == row::kind::plain)
        ranges_of_failed_owners[{each.measure, each.which}].insert(each.range);
    }
    findings_ = findings_on_trends(table_);
    for (const row& each : table_.rows) {
      const bool is_a_level = each.what == row::kind::plain && each.is_of_whole_run() &&
                              each.which != number::peak && each.which != number::step_peak;
      if (is_a_level) {
        add_level(each, ranges_of_failed_owners[{each.measure, each.which}]);
      } else if (each.fails()) {
        add(each);
      }
    }
    return std::move(findings_);
  }

 private:
  void add(const row& failed) {
    const std::string_view name = name_of(failed.measure);
    const std::string level = format_level(failed.measure, failed.now);
    const std::string rise = rise_text(failed.measure, failed.now, failed.stored);
    const auto add_peak = [&](const blamed_range& blamed, std::string message,
                              std::string hint = "") {
      findings_.push_back(finding_for(check::peak, failed.measure, blamed, failed.now,
                                      failed.stored, std::move(message)));
      findings_.back().hint = std::move(hint);
    };
    if (failed.what == row::kind::drift) {
      add_drift(failed);
    } else if (failed.what == row::kind::context) {
      add_peak({.cause = context_cause()}, fmt::format("the context takes {} {}", level, rise),
               "it holds the modules that load with it: look for a new or larger library, or a "
               "large __device__ array");
    } else if (failed.what == row::kind::job) {
      add_peak({.cause = job_cause()},
               fmt::format("{} processes hold {} on this card at once {}", table_.run.card->users,
                           level, rise),
               "if none of them has grown, more of them now run at the same time");
    } else if (failed.what == row::kind::idle) {
      add_peak(blame_for_pool(*failed.of_owner, table_.now, table_.stored),
               fmt::format("{} holds {} beyond its live blocks {}", pool_title(*failed.of_owner),
                           level, rise));
    } else if (failed.what == row::kind::largest_block) {
      add_peak(blame_for_owner(failed),
               fmt::format("a request takes a block of {} {}", level, rise));
    } else if (failed.what != row::kind::plain) {
      return;
    } else if (failed.of_owner != nullptr && failed.of_owner->shown().role == block_role::cache) {
      findings_.push_back(finding_for(
          check::steady, failed.measure, blame_for_owner(failed), failed.now, failed.stored,
          fmt::format("{} of {} stays from the set-up of a compiler or a distributed model {}",
                      level, name, rise)));
    } else if (failed.which == number::step_peak) {
      add_peak(blame_.likeliest_in_steps(failed.measure, noise_of(failed)),
               fmt::format("{} peaks at {} in the steps {}", name, level, rise));
    } else if (failed.of_owner == nullptr) {
      add_peak(blame_for_peak(failed),
               fmt::format("{} peaks at {}{} {}", name, level,
                           failed.range.empty() ? "" : " in " + failed.range, rise));
      if (!failed.range.empty()) findings_.back().range = failed.range;
    }
  }

  // Inner ranges come first, so a range can take its cause from the worst range below it.
  blamed_range blame_for_peak(const row& failed) {
    std::optional<blamed_range>& worst = worst_below_[{failed.measure, failed.range}];
    if (!worst) {
      worst = blame_.likeliest(failed.measure, number::peak, failed.range, noise_of(failed));
      worst->value = failed.now - failed.stored;
    }
    for (std::string_view path = failed.range; !path.empty();) {
      path = parent_of(path);
      std::optional<blamed_range>& above = worst_below_[{failed.measure, path}];
      if (!above || worst->value > above->value) above = worst;
    }
    return *worst;
  }

  // An owner whose rise is no more than this is no suspect.
  static double noise_of(const row& total) {
    const auto timing = std::ranges::find(total.allowances, reason::timing, &allowance::why);
    return timing != total.allowances.end()
               ? std::clamp(total.now - total.limit(), 0.0, timing->size)
               : 0;
  }

  // Each range at fault gets its own finding, so that each can be fixed or accepted separately.
  [[nodiscard]] std::vector<blamed_range> blamed_ranges_of(
      const row& total, const std::set<std::string_view>& failed_ranges) const {
    std::vector<blamed_range> found;
    if (is_exact(total.measure) && (total.fails() || !failed_ranges.empty()))
      found = blame_.risen(total.measure, total.which, "", noise_of(total));
    if (!total.fails()) {
      std::erase_if(found,
                    [&](const blamed_range& each) { return !failed_ranges.contains(each.range); });
    } else if (found.size() < 2) {
      found = {blame_.likeliest(total.measure, total.which, "", noise_of(total))};
      found[0].value = total.now;
      found[0].stored = total.stored;
    }
    return found;
  }

  void add_level(const row& total, const std::set<std::string_view>& failed_ranges) {
    const gauge measure = total.measure;
    const std::vector<blamed_range> found = blamed_ranges_of(total, failed_ranges);
    if (total.which == number::growth) return add_growth(findings_, table_, measure, found);
    for (const blamed_range& each : found) {
      const std::string level = format_level(measure, each.value);
      findings_.push_back(
          total.which == number::steady
              ? finding_for(check::steady, measure, each, each.value, each.stored,
                            fmt::format("{} stays at {} between steps {}", name_of(measure), level,
                                        rise_text(measure, each.value, each.stored)))
              : finding_for(check::left, measure, each, each.value, each.stored,
                            fmt::format("{} ends at {} ({} {})", name_of(measure), level,
                                        total.has_baseline ? "baseline" : "limit",
                                        format_level(measure, each.stored))));
    }
  }

  void add_drift(const row& drift) {
    const rules& asked = table_.run.asked;
    const bool has_managed = table_.now[gauge::managed].or_zero(number::peak) > 0;
    findings_.push_back(finding_for(
        check::drift, drift.measure,
        blame_.of_drift(drift.measure, drift.which, drift.now, drift.now - drift.stored), drift.now,
        drift.stored,
        fmt::format("{}{} is {} above the counted {} at {} ({} {})", name_of(drift.measure),
                    has_managed ? " + managed" : "", format_bytes(drift.now),
                    format_bytes(*asked.counted), name_of(asked.counted_at),
                    drift.has_baseline ? "baseline" : "limit", format_bytes(drift.stored))));
  }

  const table& table_;
  blame_finder blame_;
  std::map<std::pair<gauge, std::string_view>, std::optional<blamed_range>> worst_below_;
  std::vector<finding> findings_;
};

// A leak of blocks or streams also raises `measured`, and a script's pool grows only because its
// arrays do. Such findings get the cause of the first fault, so that it is reported once.
void merge_secondary_causes(std::vector<finding>& findings, std::span<const debt_entry> debts) {
  for (finding& each : findings) {
    if (each.cause.measure != gauge::measured || each.cause == context_cause() ||
        each.cause == job_cause())
      continue;
    const auto exact = std::ranges::find_if(findings, [&](const finding& other) {
      return other.measure != gauge::measured && other.range == each.range;
    });
    if (exact != findings.end()) {
      each.cause = exact->cause;
    } else if (const debt_entry* debt =
                   debt_behind({.range = each.range, .cause = each.cause}, debts)) {
      each.cause = debt->cause;
    }
  }
  const auto array = std::ranges::find(findings, gauge::pooled, &finding::measure);
  if (array == findings.end()) return;
  const cause_id cause = array->cause;
  const auto first_of_pool = std::stable_partition(
      findings.begin(), findings.end(),
      [](const finding& each) { return each.cause != cause_of({.name = script_pool_name}); });
  for (finding& each : std::span(first_of_pool, findings.end())) each.cause = cause;
}

}  // namespace

std::vector<finding> findings_in(const table& compared) {
  std::vector<finding> findings = finding_writer(compared).write();
  std::ranges::stable_sort(findings, {}, [](const finding& each) {
    return std::pair(each.measure == gauge::measured, each.raised);
  });
  merge_secondary_causes(findings, compared.against != nullptr
                                       ? std::span(compared.against->whole.debt)
                                       : std::span<const debt_entry>());
  for (finding& each : findings) blame_pools(each, compared.run);
  return findings;
}

std::vector<finding> findings_on_process(const measured_run& run, const stored_baselines& stored) {
  std::vector<finding> findings;
  const auto add = [&](check raised, std::string message, const call_site& site) {
    findings.push_back(
        {.raised = raised, .message = std::move(message), .cause = {.owner = "process"}});
    if (!site.stack.empty()) findings.back().suspects = {{.name = site.own.function, .site = site}};
  };
  const std::optional<refusal>& refused = run.figures.refused;
  if (const auto& profile = stored.profile;
      profile && !profile->figures.lacks(missing_fact::endings)) {
    const std::string size =
        refused && refused->bytes > 0 ? " for " + format_bytes(refused->bytes) : "";
    if (refused && !profile->figures.refused)
      add(check::refused, "the GPU ran out of memory" + size, refused->site);
    if (!run.death.empty() && profile->death.empty())
      add(check::process, "the process " + run.death, {});
  }
  if (stored.is_a_new_process) {
    const auto context =
        std::ranges::find(run.figures.blocks, gauge::contexts, &block_group::measure);
    add(check::process,
        "this context is new, and takes " + format_bytes(card_bytes_needed(run.figures)),
        context != run.figures.blocks.end() ? context->site : call_site{});
  }
  return findings;
}

std::optional<finding> budget_finding(const measured_run& run,
                                      const std::vector<finding>& findings) {
  const measurement& now = run.figures;
  const bool is_shared = run.card && run.card->users > 1;
  const double peak = is_shared ? run.card->at_once : card_bytes_needed(now);
  if (!run.asked.budget || peak <= *run.asked.budget) return std::nullopt;
  if (run.sizes && !run.sizes->budget_doubt.empty()) return std::nullopt;
  const gauge measure = peak > now.taken_exact.whole_peak() ? gauge::measured : gauge::allocated;
  gauge blamed_gauge =
      tracks_framework_pool(now) && now[gauge::pooled].known() ? gauge::pooled : measure;
  if (now[gauge::managed].whole_peak() > now[measure].whole_peak()) blamed_gauge = gauge::managed;
  const std::vector<owner> owners = pair_owners(now, nullptr);
  finding broken = finding_for(
      check::budget, measure, blame_finder(owners).likeliest(blamed_gauge, number::peak), peak,
      *run.asked.budget,
      fmt::format("the peak of {}{}{}{} is {} over the budget of {}",
                  is_approximate(run) ? "about " : "", format_bytes(peak),
                  is_shared ? fmt::format(" in {} processes on this card", run.card->users) : "",
                  measure == gauge::measured ? ", context included," : "",
                  format_bytes(peak - *run.asked.budget), format_bytes(*run.asked.budget)));
  const auto risen = std::ranges::find_if(findings, [](const finding& each) {
    return each.raised == check::peak && each.measure != gauge::pinned &&
           counts_bytes(*each.measure);
  });
  if (risen != findings.end()) {
    broken.range = risen->range;
    broken.cause = risen->cause;
    broken.suspects = risen->suspects;
  }
  blame_pools(broken, run);
  return broken;
}

}  // namespace vramledger
