#include "cli/baseline_update.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/orphans.hpp"
#include "common/data/job_ranks.hpp"
#include "common/support/files.hpp"
#include "common/support/text.hpp"
#include "gate/baselines/approval.hpp"
#include "gate/formats/file_keys.hpp"
#include "report/explanation_words.hpp"
#include "report/totals.hpp"
#include "report/update_remarks.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t changes_shown = 12;

std::string indented(const std::string& text) {
  return "  " + printable(text) + "\n";
}

std::string first_lines_of(const std::vector<std::string>& lines, const std::string& label = "") {
  std::string text;
  for (const std::string& line : first_of(lines, changes_shown)) text += indented(label + line);
  if (lines.size() > changes_shown)
    text += indented(fmt::format("{}and {} more", label, lines.size() - changes_shown));
  return text;
}

// What a baseline of this run would and would not gate.
std::string remarks_on_program(const measured_run& run) {
  std::string text;
  if (!run.is_program) return text;
  if (is_without_gpu(run)) return indented("note: nothing is measured of a rank without a GPU");
  for (const std::string& remark : coverage_of(run)) text += indented(remark);
  for (const std::string& pool : describe_pools(run)) text += indented("pool: " + pool);
  for (const std::string& rise : describe_rises_without_debt(run)) text += indented(rise);
  if (run.figures.refused)
    text +=
        indented("note: the GPU ran out of memory in this run, and may then do so in later ones");
  if (!run.death.empty())
    text += indented("note: the process " + run.death + ", and may then do so in later runs");
  for (const std::string& note : run.notes) text += indented("note: " + note);
  return text;
}

}  // namespace

void check_debt_selectors(const approval_options& given) {
  for (const std::string& selector : given.accepted_debt) {
    const std::optional<check> raised = named<check>(selector.substr(0, selector.find(':')));
    if (raised == check::growth || raised == check::drift || raised == check::left ||
        raised == check::steady || raised == check::peak)
      continue;
    throw input_error("--accept-debt=" + selector, "this names no kind of debt",
                      "Write growth:RANGE, drift:RANGE or left:RANGE");
  }
}

baseline_update::baseline_update(const options::measuring& given, const options::storing& storing,
                                 result_source source, const console& out, update_command hint)
    : approval_(storing.approval),
      strict_(given.strict),
      dry_run_(storing.dry_run),
      source_(source),
      out_(out),
      hint_(std::move(hint)),
      store_(given.baselines.folder) {
  approval_.ranks_without_gpu = given.ranks_without_gpu;
  if (!dry_run_) lock_ = store_.lock();
}

bool baseline_update::plan(const case_result& entry, std::vector<planned_file>& files) {
  const stored_baselines stored = store_.load_for(entry.run);
  approval outcome = approve(entry.run, stored, approval_);
  const auto consider = [&](std::string_view profile, const std::optional<baseline>& before,
                            const std::optional<baseline>& after, const std::string& hash_now,
                            const std::string& hash_when_judged) {
    if (!after) return;
    const fs::path path = store_.claim(profile, entry.run.name);
    const bool is_outdated = source_ == result_source::stored_files && hash_now != hash_when_judged;
    if (is_outdated &&
        (!before || hash_of_baseline(as_json(*before)) != hash_of_baseline(as_json(*after)))) {
      outcome.refusals.push_back(path.string() +
                                 " has changed since this result was judged, and an old result "
                                 "must not loosen it. Run the job again");
    }
    if (texts_.contains(path) && texts_[path] != text_of(*after)) {
      outcome.refusals.push_back("another of the results gives other figures for " + path.string() +
                                 ". Give results of one commit only");
    }
    files.push_back(
        {.path = path, .before = before, .after = *after, .run = &entry.run, .kept = outcome.kept});
  };
  consider(portable_profile, stored.portable, outcome.portable, stored.hashes.portable,
           entry.judged.hashes.portable);
  consider(entry.run.device.profile, stored.profile, outcome.profile, stored.hashes.profile,
           entry.judged.hashes.profile);
  if (!outcome.refused()) return true;

  report_ += "REFUSED  " + printable(entry.run.name) + "\n" + remarks_on_program(entry.run) +
             render_findings(outcome.unaccepted, out_.style());
  for (const std::string& refusal : outcome.refusals) report_ += indented(refusal);
  if (outcome.refusals.empty()) {
    if (entry.run.is_program && !entry.run.is_test && !entry.run.is_server &&
        outcome.unaccepted.front().raised == check::growth)
      report_ +=
          indented("If the program has no loop, and only makes its arrays there, say --no-step");
    for (const std::string& accepted : approval_.accepted_debt)
      outcome.flags_needed.push_back("--accept-debt=" + accepted);
    if (grouped_by_cause(outcome.unaccepted).size() > causes_named)
      report_ += indented("The command below accepts those shown; --accept-debt alone accepts all");
    report_ +=
        "  To store it as debt (add --reason TEXT): " + hint_(entry.run, outcome.flags_needed) +
        "\n";
  }
  return false;
}

void baseline_update::stage(const planned_file& file) {
  const std::string text = text_of(file.after);
  if (file.before && text_of(*file.before) == text) {
    unchanged_.insert(file.path);
    for (const std::string& kept : file.kept)
      report_ += printable("kept  " + file.after.name + ": " + kept) + "\n";
    return;
  }
  if (!texts_.try_emplace(file.path, text).second) return;
  report_ +=
      printable(fmt::format("{}  {}", file.before ? "changed" : "new", file.path.string())) + "\n";
  report_ += remarks_on_program(*file.run);
  for (const std::string& kept : file.kept) report_ += indented("kept: " + kept);
  if (file.before && file.before->name != file.after.name) {
    const fs::path renamed = store_.file_of(file.run->device.profile, file.before->name);
    pruned_.insert(renamed);
    report_ += indented("in place of " + renamed.string());
  }
  if (file.run->rank && !is_without_gpu(*file.run)) {
    const auto& without_gpu = store_.ranks_of(no_gpu_profile, file.run->case_name);
    const auto outdated = without_gpu.find(*file.run->rank);
    if (outdated != without_gpu.end() && pruned_.insert(outdated->second).second)
      report_ += indented("in place of " + outdated->second.string());
  }
  const size_changes resized =
      size_changes_between(file.before ? file.before->sizes : std::nullopt, file.after.sizes);
  for (const std::string& line : lines_of(resized, file.after.name)) report_ += indented(line);
  std::vector<std::string> changes;
  if (file.before) {
    for (const change& each : changes_between(*file.before, file.after))
      changes.push_back(describe(each));
  }
  report_ += first_lines_of(changes) + first_lines_of(describe_spread(file.after), "spread: ");
  if (file.before && file.run->is_program)
    report_ += render_owner_changes(changes_by_owner(*file.run, *file.before), out_.style());
  for (const debt_entry& debt : file.after.debt) report_ += indented("debt: " + describe(debt));
  for (const debt_entry& debt : file.before ? file.before->debt : std::vector<debt_entry>()) {
    const auto is_the_same = [&](const debt_entry& each) {
      return each.raised == debt.raised && each.measure == debt.measure &&
             (each.range == debt.range || each.cause == debt.cause);
    };
    if (std::ranges::none_of(file.after.debt, is_the_same))
      report_ += indented("no longer debt: " + describe(debt));
  }
  for (const auto& [raised, rises] : file.after.tolerated) {
    for (const auto& [measure, rise] : rises) {
      if (!is_exact(measure)) continue;  // `measured` varies with the driver's granules
      report_ += indented(fmt::format(
          "tolerated: {} of {} is {}{} above its limit, which stays where it was", name_of(raised),
          name_of(measure), format_level(measure, rise), raised == check::growth ? " a step" : ""));
    }
  }
}

void baseline_update::add_case(std::span<const case_result> entries) {
  if (const auto& skipped = entries.front().judged.skipped) {
    report_ +=
        printable(fmt::format("skipped  {}: {}", entries.front().run.name, explain(*skipped))) +
        "\n";
    if (strict_) ++refused_;
    ++skipped_;
    return;
  }
  std::vector<planned_file> files;
  bool approved = true;
  for (const case_result& entry : entries) approved = plan(entry, files) && approved;
  if (approved) {
    for (const planned_file& file : files) stage(file);
  } else {
    ++refused_;
    const measured_run& run = entries.front().run;
    if (run.is_server && run.cut_short) ++unmeasured_servers_;
  }
  const case_result* fullest = fullest_of(entries);
  if (fullest != nullptr && fullest->run.is_program && !fullest->run.is_test &&
      source_ == result_source::this_run && needs_sizes(*fullest))
    report_ += render_sizes(fullest->run, out_.style());
}

// The first case of this kind that will have no baseline after the update; null if there is none.
const case_spec* baseline_update::first_without_baseline(const std::vector<case_spec>& cases,
                                                         case_kind kind) const {
  const bool of_programs = kind == case_kind::program;
  std::vector<fs::path> files = store_.files();
  for (const auto& [file, text] : texts_) files.push_back(file);
  const auto found = std::ranges::find_if(cases, [&](const case_spec& spec) {
    if (spec.asked.expected || spec.watched.has_value() != of_programs) return false;
    const fs::path portable = store_.file_of(portable_profile, spec.name);
    if (!of_programs && (texts_.contains(portable) || fs::exists(portable))) return false;
    return std::ranges::none_of(files,
                                [&](const fs::path& file) { return is_named_for(spec, file); });
  });
  return found == cases.end() ? nullptr : &*found;
}

void baseline_update::prune(const std::vector<case_spec>& cases) {
  const case_spec* new_script = first_without_baseline(cases, case_kind::script);
  const case_spec* new_program = first_without_baseline(cases, case_kind::program);
  for (const orphan& each : orphans_in(store_, cases)) {
    const case_spec* maybe_renamed = each.is_of_a_program ? new_program : new_script;
    std::string line = "pruned  " + each.file.string();
    if (each.is_damaged) {
      line = fmt::format("kept  {}: it cannot be read as a baseline. Restore it, or delete it",
                         each.file.string());
    } else if (maybe_renamed != nullptr) {
      line = fmt::format("kept  {}: {} has no baseline yet, and may be that case under a new name",
                         each.file.string(), quote(maybe_renamed->name));
    } else {
      pruned_.insert(each.file);
    }
    report_ += printable(line) + "\n";
  }
}

int baseline_update::commit() {
  if (!dry_run_) {
    replace_files(texts_);
    for (const fs::path& file : pruned_) fs::remove(file);
  }
  out_.print(report_);
  std::string totals = fmt::format("{} {}, {} unchanged", count_of(std::ssize(texts_), "baseline"),
                                   dry_run_ ? "would be written" : "written", unchanged_.size());
  if (!pruned_.empty())
    totals += fmt::format(", {} {}", pruned_.size(), dry_run_ ? "would be pruned" : "pruned");
  if (refused_ > 0) totals += fmt::format(", {} refused", count_of(refused_, "case"));
  out_.line(totals);
  if (refused_ > 0)
    return exit_code_of(refused_ > unmeasured_servers_ ? verdict::fail : verdict::unknown);
  return exit_code_of(skipped_ > 0 && texts_.empty() && unchanged_.empty() ? verdict::skip
                                                                           : verdict::pass);
}

}  // namespace vramledger
