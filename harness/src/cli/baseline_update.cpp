#include "cli/baseline_update.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gate/approval.hpp"
#include "gate/workload.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t changes_shown = 12;

std::string indented(const std::string& text) {
  return "  " + printable(text) + "\n";
}

// What a baseline of this run would and would not gate.
std::string remarks_on_program(const measured_run& run) {
  std::string text;
  if (!run.is_program) return text;
  for (const std::string& remark : scope_of(run)) text += indented(remark);
  for (const std::string& pool : pools_of(run)) text += indented("pool: " + pool);
  for (const std::string& note : run.notes) text += indented("note: " + note);
  return text;
}

}  // namespace

baseline_update::baseline_update(const options& given, const console& out, update_command hint)
    : given_(given), out_(out), hint_(std::move(hint)), store_(given.baselines) {
  if (!given.dry_run) lock_ = store_.lock();
}

bool baseline_update::plan(const case_result& entry, std::vector<planned_file>& files) {
  const stored_baselines stored =
      store_.load(entry.run.name, entry.run.device.profile, entry.run.is_program);
  approval outcome = approve(entry.run, stored, given_.approval);
  const auto consider = [&](std::string_view profile, const std::optional<baseline>& before,
                            const std::optional<baseline>& after, const std::string& judged_by) {
    if (!after) return;
    const fs::path path = store_.file_of(profile, entry.run.name);
    const std::string now = hash_of(before);
    if (!given_.from.empty() && now != judged_by && now != hash_of(after)) {
      outcome.refusals.push_back(path.string() +
                                 " has changed since this result was judged, and an old result "
                                 "must not loosen it. Run the job again");
    }
    if (texts_.contains(path) && texts_[path] != text_of(*after)) {
      outcome.refusals.push_back("another of the results gives other figures for " + path.string() +
                                 ". Give results of one commit only");
    }
    files.push_back({path, before, *after, &entry.run});
  };
  consider(portable_profile, stored.portable, outcome.portable, entry.judged.hashes.portable);
  consider(entry.run.device.profile, stored.profile, outcome.profile, entry.judged.hashes.profile);
  if (!outcome.refused()) return true;

  report_ += "REFUSED  " + printable(entry.run.name) + "\n" + remarks_on_program(entry.run) +
             render_findings(outcome.unaccepted, out_.style());
  for (const std::string& refusal : outcome.refusals) report_ += indented(refusal);
  if (outcome.refusals.empty()) {
    if (has_found_step(entry.run.figures) && !entry.run.figures.kernel->is_the_optimizer)
      report_ += indented("If that kernel marks no time step, give --step-kernel or --no-step");
    for (const std::string& accepted : given_.approval.accepted_debt)
      outcome.flags_needed.push_back("--accept-debt=" + accepted);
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
    return;
  }
  if (!texts_.try_emplace(file.path, text).second) return;
  report_ +=
      printable(fmt::format("{}  {}", file.before ? "changed" : "new", file.path.string())) + "\n";
  report_ += remarks_on_program(*file.run);
  const size_changes resized =
      size_changes_between(file.before ? file.before->sizes : std::nullopt, file.after.sizes);
  for (const std::string& line : lines_of(resized, file.after.name)) report_ += indented(line);
  const std::vector<change> changes =
      file.before ? changes_between(*file.before, file.after) : std::vector<change>{};
  for (const change& each : first_of(changes, changes_shown)) report_ += indented(describe(each));
  if (changes.size() > changes_shown)
    report_ += indented(fmt::format("and {} more", changes.size() - changes_shown));
  if (file.before && file.run->is_program)
    report_ += render_owner_changes(changes_by_owner(*file.run, *file.before), out_.style());
  for (const debt_entry& debt : file.after.debt) report_ += indented("debt: " + describe(debt));
}

void baseline_update::add_case(std::span<const case_result> entries) {
  if (const auto& skipped = entries.front().judged.skipped) {
    report_ +=
        printable(fmt::format("skipped  {}: {}", entries.front().run.name, explain(*skipped))) +
        "\n";
    if (given_.strict && skipped != skip_reason::managed_memory) ++refused_;
    ++skipped_;
    return;
  }
  std::vector<planned_file> files;
  bool approved = true;
  for (const case_result& entry : entries) approved = plan(entry, files) && approved;
  if (!approved) {
    ++refused_;
    return;
  }
  for (const planned_file& file : files) stage(file);
}

void baseline_update::prune(const std::vector<case_spec>& cases) {
  std::set<std::string> scripts;
  std::vector<std::string> programs;
  for (const case_spec& spec : cases) {
    if (spec.watched) programs.push_back(spec.name);
    if (!spec.watched && !spec.asked.expected) scripts.insert(file_stem_for(spec.name));
  }
  for (const fs::path& file : store_.files()) {
    const baseline stored = parse_baseline(read_file(file, limits::stored_file_bytes), file);
    const bool belongs = scripts.contains(file.stem()) ||
                         std::ranges::any_of(programs, [&](const std::string& name) {
                           return stored.name == name || stored.name.starts_with(name + "[");
                         });
    // What exec stored has no case file to be found in.
    if (belongs || stored.from_exec) continue;
    pruned_.push_back(file);
    report_ += printable("pruned  " + file.string()) + "\n";
  }
}

int baseline_update::commit() {
  if (!given_.dry_run) {
    baseline_store::write(texts_);
    for (const fs::path& file : pruned_) fs::remove(file);
  }
  out_.print(report_);
  std::string totals =
      fmt::format("{} {}, {} unchanged", count_of(std::ssize(texts_), "baseline"),
                  given_.dry_run ? "would be written" : "written", unchanged_.size());
  if (!pruned_.empty())
    totals += fmt::format(", {} {}", pruned_.size(), given_.dry_run ? "would be pruned" : "pruned");
  if (refused_ > 0) totals += fmt::format(", {} refused", count_of(refused_, "case"));
  out_.line(totals);
  if (refused_ > 0) return exit_code_of(verdict::fail);
  return exit_code_of(skipped_ > 0 && texts_.empty() && unchanged_.empty() ? verdict::skip
                                                                           : verdict::pass);
}

}  // namespace vramledger
