#include "report/explanation_json.hpp"

#include <algorithm>

#include "common/base/limits.hpp"
#include "gate/formats/file_keys.hpp"

namespace vramledger {

void transfer(json_slot& object, peak_owner& owner) {
  object.required("bytes", owner.bytes);
  object.optional("role", owner.role);
  object.required("name", owner.name);
  object.required("range", owner.range);
  object.required("place", owner.place);
  transfer_source(object, owner.site);
  object.optional("levels", owner.levels);
}

void transfer(json_slot& object, peak_stack& stack) {
  object.required("bytes", stack.bytes);
  object.required("left", stack.left);
  object.optional("role", stack.role);
  object.required("line", stack.line);
  object.required("frames", stack.frames);
}

void transfer(json_slot& object, chart_column& column) {
  object.required("end", column.end);
  object.required("bytes", column.bytes);
  object.required("phase", column.phase);
}

void transfer(json_slot& object, role_figures& role) {
  object.required("role", role.role);
  object.required("bytes", role.bytes);
  object.optional("most", role.most);
}

void transfer(json_slot& object, module_figures& module) {
  object.required("name", module.name);
  object.required("roles", module.roles);
}

void transfer(json_slot& object, extra_memory& extra) {
  object.required("name", extra.name);
  object.required("bytes", extra.bytes);
}

void transfer(json_slot& object, saving& each) {
  object.required("kind", each.kind);
  object.required("bytes", each.bytes);
  object.required("text", each.text);
}

void transfer(json_slot& object, explanation& explained) {
  object.required("peak", explained.peak);
  object.required("moment", explained.moment);
  object.optional("only_layers", explained.repeats_only_layers);
  object.required("owners", explained.owners);
  object.required("more_owners", explained.more_owners);
  object.required("roles", explained.roles);
  object.required("modules", explained.modules);
  object.required("besides", explained.besides);
  object.required("savings", explained.savings);
  object.required("columns", explained.columns);
  object.required("peak_column", explained.peak_column);
  object.required("frames", explained.frames);
  object.required("stacks", explained.stacks);
  if (!object.in) return;
  const auto is_a_frame = [&](std::int64_t index) {
    return index >= 0 && index < std::ssize(explained.frames);
  };
  for (const peak_stack& stack : explained.stacks) {
    if (stack.frames.size() > 2 * limits::nesting || !std::ranges::all_of(stack.frames, is_a_frame))
      object.in->at("stacks").fail("a stack is too deep, or names no frame", "Restore the file");
  }
}

}  // namespace vramledger
