#include "script/language/workspace.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/limits.hpp"
#include "script/language/values.hpp"

namespace vramledger {
namespace {

constexpr std::int64_t pointer_bytes = 8;

struct object_traits {
  gauge measure;
  id_space space;
};

object_traits traits_of_object(object_kind kind) {
  constexpr std::array<object_traits, 3> traits{{{gauge::streams, id_space::stream},
                                                 {gauge::events, id_space::event},
                                                 {gauge::graphs, id_space::graph}}};
  return traits[static_cast<std::size_t>(kind)];
}

block_key key_of(const buffer& memory, memory_kind kind = memory_kind::device) {
  return {memory.address, kind == memory_kind::pooled ? id_space::pooled : id_space::memory};
}

template <class Table>
[[noreturn]] void fail_not_live(const Table& table, const std::string& name, const char* fault) {
  std::vector<std::string_view> names;
  for (auto entry = table.begin(); entry != table.end() && names.size() < 1000; ++entry)
    names.emplace_back(entry->first);
  std::ranges::sort(names);
  const std::string advice = suggest_nearest(name, names).value_or("Check its spelling");
  throw value_error(fmt::format("{} is not live: {}", quote(name), fault),
                    advice + ", make it before this point, or remove the earlier release");
}

}  // namespace

void refuse_more_live_blocks() {
  throw value_error(fmt::format("more than the limit of {} blocks are live", limits::live_blocks),
                    "Use fewer steps, or fewer and larger arrays");
}

workspace::array& workspace::live(const std::string& name) {
  const auto found = arrays_.find(name);
  if (found == arrays_.end())
    fail_not_live(arrays_, name,
                  "it is undefined, or already freed (a double free or a use after free)");
  blocks_touched_ += std::ssize(found->second.memory.fields) / 2;
  return found->second;
}

buffer workspace::allocate_block(memory_kind kind, std::int64_t bytes, const origin& from,
                                 block_role role) {
  live_bytes_ = as_size(live_bytes_ + bytes);
  const std::string table_name =
      role == block_role::pointer_table ? from.label + " (pointer table)" : "";
  const buffer memory{
      kind == memory_kind::pooled ? pool_.allocate(bytes) : gpu_.allocate(kind, bytes), bytes};
  sink_.take(events::acquire{.key = key_of(memory, kind),
                             .bytes = bytes,
                             .measure = gauge_of(kind),
                             .backed = backing_of(kind),
                             .role = role,
                             .origin = {.name = table_name.empty() ? from.label : table_name,
                                        .place = from.place,
                                        .position = {from.range}}});
  read_driver(from.range);
  return memory;
}

void workspace::allocate(const std::string& name, const origin& from, array_layout layout,
                         memory_kind kind, bool counted) {
  used_managed_ = used_managed_ || kind == memory_kind::managed;
  array made{.layout = layout, .memory = {.kind = kind}, .counted = counted, .label = from.label};
  for (std::int64_t field = 0; layout.field_bytes > 0 && field < layout.fields.value_or(1);
       ++field) {
    made.memory.fields.push_back(allocate_block(
        kind, layout.field_bytes, from, counted ? block_role::array : block_role::uncounted));
  }
  if (layout.fields > 0) {
    made.memory.table = allocate_block(memory_kind::device, *layout.fields * pointer_bytes, from,
                                       block_role::pointer_table);
    if (layout.field_bytes > 0) gpu_.write_pointers(*made.memory.table, made.memory.fields);
    blocks_touched_ += *layout.fields;
  }
  arrays_.insert_or_assign(name, std::move(made));  // an earlier block of this name leaks
  if (arrays_.size() > limits::live_blocks) refuse_more_live_blocks();
}

void workspace::stack_current_block(const std::string& name) {
  if (auto newest = arrays_.extract(name)) older_[name].push_back(std::move(newest.mapped()));
}

void workspace::add_overhead(std::int64_t bytes, range_id range) {
  live_bytes_ = as_size(live_bytes_ + bytes);
  if (bytes > 0) gpu_.allocate(memory_kind::vmm, bytes);
  read_driver(range);
}

void workspace::release(const storage& memory) {
  const auto release_one = [&](memory_kind kind, const buffer& each) {
    kind == memory_kind::pooled ? pool_.release(each.bytes) : gpu_.release(kind, each);
    sink_.take(events::release{key_of(each, kind)});
    live_bytes_ -= each.bytes;
  };
  for (const buffer& field : memory.fields) release_one(memory.kind, field);
  if (memory.table) release_one(memory_kind::device, *memory.table);
}

void workspace::release_newest(const std::string& name, range_id range) {
  release(arrays_.extract(name).mapped().memory);
  read_driver(range);
  const auto older = older_.find(name);
  if (older == older_.end()) return;
  arrays_.emplace(name, std::move(older->second.back()));
  older->second.pop_back();
  if (older->second.empty()) older_.erase(older);
}

void workspace::free(const std::string& name, std::optional<memory_kind> kind, which_blocks which,
                     range_id range) {
  if (which == which_blocks::all) {
    while (arrays_.contains(name)) free(name, kind, which_blocks::newest, range);
    return;
  }
  if (const auto older = older_.find(name);
      which == which_blocks::oldest && older != older_.end()) {
    stack_current_block(name);
    arrays_.emplace(name, std::move(older->second.front()));
    older->second.pop_front();
  }
  const array& freed = live(name);
  if (freed.map_count > 0) throw value_error(quote(name) + " is mapped", "Use unmap");
  if (kind && kind != freed.memory.kind) {
    throw value_error(fmt::format("{} is {} memory, not {}", quote(name),
                                  name_of(freed.memory.kind), name_of(*kind)),
                      "Correct \"kind\", or leave it out");
  }
  release_newest(name, range);
}

void workspace::map(const std::string& name, const origin& from, std::optional<array_layout> layout,
                    bool copy_in, bool counted) {
  if (const auto present = arrays_.find(name); present != arrays_.end()) {
    if (present->second.map_count == 0)
      throw value_error(quote(name) + " is allocated, not mapped",
                        "Free it first, or use another name");
    if (layout && layout != present->second.layout) {
      throw value_error(quote(name) + " is already mapped with another size",
                        "Unmap it first, or give the same size");
    }
    ++present->second.map_count;
    return;
  }
  if (!layout)
    throw value_error(quote(name) + " has no size", "Give \"bytes\", or \"shape\" and \"type\"");
  allocate(name, from, *layout, memory_kind::device, counted);
  live(name).map_count = 1;
  if (copy_in) prefetch(name, side::device);
}

void workspace::unmap(const std::string& name, bool copy_out, range_id range) {
  array& mapped = live(name);
  if (mapped.map_count == 0)
    throw value_error(quote(name) + " is allocated, not mapped", "Use free");
  if (mapped.map_count == 1 && copy_out) prefetch(name, side::host);
  if (--mapped.map_count == 0) release_newest(name, range);
}

void workspace::swap_storage(const std::string& first, const std::string& second) {
  array& one = live(first);
  array& other = live(second);
  if (one.layout != other.layout || gauge_of(one.memory.kind) != gauge_of(other.memory.kind)) {
    throw value_error(
        fmt::format("{} and {} differ in size or in where they live", quote(first), quote(second)),
        "Swap only arrays of equal size and fields");
  }
  for (std::size_t field = 0; field < one.memory.fields.size(); ++field) {
    sink_.take(events::trade{key_of(one.memory.fields[field], one.memory.kind),
                             key_of(other.memory.fields[field], other.memory.kind)});
  }
  if (one.memory.table)
    sink_.take(events::trade{key_of(*one.memory.table), key_of(*other.memory.table)});
  // Only the storage moves: each name keeps its range and its map count.
  std::swap(one.memory, other.memory);
}

void workspace::prefetch(const std::string& name, side to) {
  const array& moved = live(name);
  if (moved.map_count == 0 && moved.memory.kind != memory_kind::managed) {
    throw value_error(quote(name) + " is neither mapped nor managed, so it has nowhere to move",
                      "Make it with map, or with \"kind\": \"managed\"");
  }
  for (const buffer& field : moved.memory.fields) {
    if (moved.memory.kind == memory_kind::managed) {
      gpu_.prefetch(field, to);
    } else {
      gpu_.copy(field, to);
    }
  }
}

void workspace::advise(const std::string& name, advice_kind advice, side location) {
  const array& advised = live(name);
  if (advised.memory.kind != memory_kind::managed)
    throw value_error(quote(name) + " is not managed memory",
                      "Allocate it with \"kind\": \"managed\"");
  for (const buffer& field : advised.memory.fields) gpu_.advise(field, advice, location);
}

bool workspace::compute(kernel_kind kernel, const std::vector<std::string>& names) {
  if (kernel == kernel_kind::stencil && names[0] == names[1]) {
    throw value_error("a stencil cannot write the array that it reads", "Give it another output");
  }
  std::array<const std::vector<buffer>*, 3> arrays{};
  std::size_t widest = 0;
  bool any_empty = false;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const storage& memory = live(names[index]).memory;
    if (memory.kind == memory_kind::pooled)
      throw value_error(quote(names[index]) + " is pooled, and so has no address",
                        "Give it another \"kind\"");
    arrays.at(index) = &memory.fields;
    widest = std::max(widest, arrays[index]->size());
    any_empty = any_empty || arrays[index]->empty();
  }
  bool right = true;
  for (std::size_t field = 0; field < widest && !any_empty; ++field) {
    std::array<buffer, 3> buffers;
    for (std::size_t index = 0; index < names.size(); ++index)
      buffers[index] = (*arrays[index])[field % arrays[index]->size()];
    sink_.take(events::launch{name_of(kernel)});
    right = gpu_.compute(kernel, std::span(buffers).first(names.size())) && right;
  }
  return right;
}

void workspace::create(const std::string& name, const origin& from, object_kind kind) {
  const auto [measure, space] = traits_of_object(kind);
  const object made{kind, gpu_.create(kind)};
  sink_.take(events::acquire{
      .key = {made.handle, space},
      .measure = measure,
      .origin = {.name = from.label, .place = from.place, .position = {from.range}}});
  objects_.insert_or_assign(name, made);
  read_driver(from.range);
}

void workspace::destroy(const std::string& name, std::optional<object_kind> kind) {
  const auto found = objects_.find(name);
  if (found == objects_.end())
    fail_not_live(objects_, name, "it is undefined, or already destroyed");
  const object gone = found->second;
  if (kind && kind != gone.kind) {
    throw value_error(fmt::format("{} is not a {}", quote(name), name_of(*kind)),
                      "Correct \"object\", or leave it out");
  }
  objects_.erase(found);
  gpu_.destroy(gone.kind, gone.handle);
  sink_.take(events::release{{gone.handle, traits_of_object(gone.kind).space}});
}

std::map<std::string, double> workspace::counted_terms() const {
  std::map<std::string, double> terms;
  const auto count = [&](const array& each) {
    if (!each.counted) return;
    if (each.memory.table) terms["pointer tables"] += static_cast<double>(each.memory.table->bytes);
    if (each.memory.kind == memory_kind::pinned || each.memory.kind == memory_kind::pooled) return;
    for (const buffer& field : each.memory.fields)
      terms[each.label] += static_cast<double>(field.bytes);
  };
  for (const auto& [name, each] : arrays_) count(each);
  for (const auto& [name, older] : older_) std::ranges::for_each(older, count);
  if (pool_.held() > 0) terms[script_pool_name] = static_cast<double>(pool_.held());
  return terms;
}

}  // namespace vramledger
