#include "measure/elastic.hpp"

#include <fmt/core.h>

#include "common/base/posix.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

bool is_owner_of(const suppression& owner, const block_group& group) {
  using enum suppression::target;
  for (std::string_view path = group.range; !path.empty(); path = parent_of(path)) {
    if (owner.matches(range, std::string(path))) return true;
  }
  return std::ranges::any_of(group.site.stack, [&](const stack_line& frame) {
    return owner.matches(library, frame.module) || owner.matches(function, frame.function) ||
           owner.matches(line, name_of_line(frame.file, frame.line));
  });
}

std::string line_or_name_of(const block_group& group) {
  const stack_line& own = group.site.own;
  return group.site.has_line() ? name_of_line(base_name(own.file), own.line) : group.name;
}

}  // namespace

bool is_named_by(const std::vector<suppression>& owners, const block_group& group) {
  return group.suppressed && std::ranges::any_of(owners, [&](const suppression& each) {
           return is_owner_of(each, group);
         });
}

void measure_elastic(measured_run& run, const std::vector<suppression>& owners) {
  measurement& figures = run.figures;
  std::vector<std::string> lines;
  for (const block_group& group : figures.blocks) {
    const bool is_on_device = is_device_allocation(group.measure) || group.measure == gauge::pooled;
    if (figures.is_tracked_pool(group) || !is_named_by(owners, group)) continue;
    if (is_a_leak(group.trend)) {
      add_fault(run,
                fmt::format("{} piles up blocks like a leak, and --elastic keeps it from being "
                            "judged. Mend it, or name the cache more narrowly",
                            line_or_name_of(group)));
    }
    if (!is_on_device) continue;
    figures.elastic = figures.elastic.value_or(0) + group.bytes.or_zero(number::peak);
    lines.push_back(line_or_name_of(group));
  }
  if (!figures.elastic) return;
  run.notes.push_back(fmt::format("the elastic cache holds {}, which is not gated ({})",
                                  format_bytes(*figures.elastic), short_list(lines)));
}

void require_elastic(std::vector<measured_run>& entries, const std::vector<suppression>& owners) {
  for (const suppression& owner : owners) {
    const auto has_it = [&](const measured_run& entry) {
      return entry.cut_short ||
             std::ranges::any_of(entry.figures.blocks, [&](const block_group& group) {
               return group.suppressed && is_owner_of(owner, group);
             });
    };
    if (std::ranges::any_of(entries, has_it)) continue;
    for (measured_run& entry : entries) {
      add_fault(entry, fmt::format("--elastic {} names no owner of any block. Give a function or a "
                                   "line that profile shows",
                                   quote(owner.pattern)));
    }
  }
}

}  // namespace vramledger
