// The peak by call stack: each box is a call, as wide as what is live below it.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "common/support/text.hpp"
#include "report/explanation_words.hpp"
#include "report/html_parts.hpp"

namespace vramledger::html {
namespace {

// These bound the page: at most 100 boxes side by side, and few between two branchings.
constexpr double narrowest_box = 0.01;
constexpr std::size_t longest_chain = 4;

struct call_box {
  std::string label;
  double bytes = 0;
  double change = 0;  // from the baseline
  std::vector<call_box> callees;
};

call_box& callee_of(call_box& caller, const std::string& label) {
  const auto known = std::ranges::find(caller.callees, label, &call_box::label);
  return known != caller.callees.end() ? *known : caller.callees.emplace_back(call_box{label});
}

std::string label_of_frame(const stack_line& frame) {
  const bool is_top_level = frame.function == "<module>";
  return join_present(
      {frame.file.empty() ? "" : format_line(frame), is_top_level ? "" : frame.function}, " ");
}

// A line's change is shared among its stacks by their sizes. A library's workspace is no part of it
// while the line holds anything else.
call_box tree_of(const explanation& explained, const std::vector<owner_change>& changes) {
  std::map<std::string, double> change_of_line;
  for (const owner_change& each : changes) {
    if (is_device_allocation(each.measure) || each.measure == gauge::pooled)
      change_of_line[line_key(each.who.name, each.who.site)] += each.bytes;
  }
  std::map<std::string, double> bytes_of_line;
  std::map<std::string, double> workspaces_of_line;
  for (const peak_stack& stack : explained.stacks)
    (stack.role == tensor_role::workspaces ? workspaces_of_line : bytes_of_line)[stack.line] +=
        stack.bytes;
  const auto share_of_change = [&](const peak_stack& stack) {
    if (stack.role != tensor_role::workspaces) return stack.bytes / bytes_of_line[stack.line];
    return bytes_of_line[stack.line] > 0 ? 0 : stack.bytes / workspaces_of_line[stack.line];
  };

  call_box root;
  for (const peak_stack& stack : explained.stacks) {
    if (stack.bytes <= 0) continue;
    std::vector<std::string> labels;
    labels.reserve(stack.frames.size() + 1);
    for (const std::int64_t frame : stack.frames)
      labels.push_back(label_of_frame(explained.frames[static_cast<std::size_t>(frame)]));
    if (stack.role != tensor_role::none) labels.emplace_back(name_of(stack.role));
    call_box* box = &root;
    root.bytes += stack.bytes;
    for (const std::string& label : labels) {
      box = &callee_of(*box, label);
      box->bytes += stack.bytes;
      box->change += change_of_line[stack.line] * share_of_change(stack);
    }
  }
  return root;
}

const char* style_of_change(const call_box& box) {
  const bool is_large = std::abs(box.change) >= box.bytes / 4;
  if (std::abs(box.change) < 1) return "same";
  if (box.change > 0) return is_large ? "more much" : "more";
  return is_large ? "less much" : "less";
}

std::string render_box(const call_box& box, const std::string& label, double peak) {
  const std::string change =
      std::abs(box.change) < 1
          ? ""
          : fmt::format(" ({}{})", box.change > 0 ? "+" : "", format_bytes(std::round(box.change)));
  return fmt::format(R"(<p class="{0}" title="{1}: {2}{3}, {4}">{1} <small>{2}{3}</small></p>)",
                     style_of_change(box), escape_markup(shortened(label, longest_label)),
                     format_bytes(box.bytes), change, escape_markup(format_share(box.bytes, peak)));
}

std::string render_callees(call_box& caller, double peak) {
  std::ranges::stable_sort(caller.callees, std::greater{}, &call_box::bytes);
  std::string boxes;
  double too_narrow = 0;
  std::int64_t hidden = 0;
  for (call_box& first : caller.callees) {
    if (first.bytes < narrowest_box * peak) {
      too_narrow += first.bytes;
      ++hidden;
      continue;
    }
    std::vector<call_box*> chain{&first};
    while (chain.back()->callees.size() == 1 && chain.back()->callees[0].bytes == first.bytes)
      chain.push_back(chain.back()->callees.data());
    boxes += fmt::format(R"(<div style="width:{:.2f}%">)", 100 * first.bytes / caller.bytes);
    for (std::size_t depth = 0; depth < chain.size(); ++depth) {
      if (depth == 0 || depth + longest_chain - 2 >= chain.size() ||
          chain.size() <= longest_chain) {
        boxes += render_box(*chain[depth], chain[depth]->label, peak);
      } else if (depth == 1) {
        boxes += render_box(
            first, fmt::format("through {} calls", chain.size() + 1 - longest_chain), peak);
      }
    }
    boxes += render_callees(*chain.back(), peak) + "</div>";
  }
  if (too_narrow >= narrowest_box * peak) {
    boxes += fmt::format(R"(<div style="width:{:.2f}%">{}</div>)", 100 * too_narrow / caller.bytes,
                         render_box({.bytes = too_narrow}, with_commas(hidden) + " smaller", peak));
  }
  return boxes.empty() ? "" : R"(<div class="callees">)" + boxes + "</div>";
}

}  // namespace

std::string render_icicle(const case_result& result) {
  call_box root = tree_of(*result.run.explained, owner_changes_of(result));
  if (root.bytes <= 0) return "";
  const char* colors =
      result.judged.judged_by && !result.run.cut_short
          ? R"( Against the baseline: <span class="key more much"></span>more <span class="key same"></span>the same <span class="key less much"></span>less.)"
          : "";
  return fmt::format(
      R"(<section><h2>The peak by {}</h2><div class="icicle">{}</div><p class="dim">Each box is as wide as what it holds, and the boxes below it are its parts.{}</p></section>)",
      result.run.is_program ? "call stack" : "range", render_callees(root, root.bytes), colors);
}

}  // namespace vramledger::html
