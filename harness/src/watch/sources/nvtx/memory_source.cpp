#include "watch/sources/nvtx/memory_source.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "watch/core/intake.hpp"
#include "watch/sources/nvtx/memory_layout.hpp"
#include "watch/sources/nvtx/nvtx_text.hpp"

namespace vramledger {
namespace {

using namespace nvtx_memory;

// The heaps and regions of this process. Their handles are serial numbers.
class annotations {
 public:
  // Heaps of one name are the segments of one pool, unless one lies in the other.
  std::uint64_t add_heap(std::string_view name, virtual_range range) {
    const auto depth = std::ranges::count_if(heaps_, [&](const auto& entry) {
      const heap& other = entry.second;
      return other.name == name && range.address - other.range.address < other.range.bytes;
    });
    heaps_[++latest_] = {
        .name = std::string(name), .depth = static_cast<int>(depth), .range = range};
    return latest_;
  }

  void empty_heap(intake& in, std::uint64_t handle) {
    std::vector<std::uint64_t> inside;
    for (const auto& [each, found] : regions_) {
      if (found.heap == handle) inside.push_back(each);
    }
    for (const std::uint64_t each : inside) remove_region(in, each);
  }

  void remove_heap(std::uint64_t handle) { heaps_.erase(handle); }

  // 0 in a heap that is no pool, such as the whole process or the layout of a structure.
  std::uint64_t add_region(intake& in, std::uint64_t heap_handle, virtual_range range) {
    const auto holder = heaps_.find(heap_handle);
    if (holder == heaps_.end()) return 0;
    const pool_id pool =
        in.pool_named(holder->second.name, pool_memory::only_by_address, -1 - holder->second.depth);
    regions_[++latest_] = {heap_handle, {range.address, id_space::pooled, pool}};
    by_address_[range.address].push_back(latest_);
    resize_region(in, latest_, range.bytes);
    return latest_;
  }

  void resize_region(intake& in, std::uint64_t handle, std::size_t bytes) {
    const auto found = regions_.find(handle);
    if (found == regions_.end()) return;
    in.emit(events::release{found->second.key});
    in.emit(events::acquire{
        .key = found->second.key,
        .bytes = static_cast<std::int64_t>(std::min<std::size_t>(bytes, limits::bytes)),
        .measure = gauge::pooled,
        .origin = {.name = found->second.name}});
  }

  void remove_region(intake& in, std::uint64_t handle) {
    const auto gone = regions_.extract(handle);
    if (gone.empty()) return;
    const block_key& key = gone.mapped().key;
    in.emit(events::release{key});
    std::erase(by_address_[key.address], handle);
    if (by_address_[key.address].empty()) by_address_.erase(key.address);
  }

  // A pointer that is no region's may still be a plain allocation's.
  void name_region(intake& in, const region_name& given, std::string_view name) {
    const auto found = regions_.find(region_for(given.reference_type, given.reference));
    if (found != regions_.end()) {
      found->second.name = name;
      in.emit(events::label{found->second.key.address, name, found->second.key.pool});
    } else if (given.reference_type != is_by_handle) {
      in.emit(events::label{given.reference, name});
    }
  }

  // Of several at one address, the innermost. 0 if there is none.
  [[nodiscard]] std::uint64_t region_for(std::uint32_t type, std::uint64_t reference) const {
    if (type == is_by_handle) return reference;
    const auto found = by_address_.find(reference);
    return found != by_address_.end() ? found->second.back() : 0;
  }

 private:
  struct heap {
    std::string name;
    int depth = 0;
    virtual_range range{};
  };
  struct region {
    std::uint64_t heap = 0;
    block_key key;
    std::string name;
  };

  std::uint64_t latest_ = 0;
  std::map<std::uint64_t, heap> heaps_;
  std::map<std::uint64_t, region> regions_;
  std::map<std::uint64_t, std::vector<std::uint64_t>> by_address_;
};

// Used inside the watcher, and never destroyed.
annotations& annotated() {
  static auto& known = *new annotations;
  return known;
}

std::uint64_t register_heap(const void* domain, const heap_description* given) {
  std::uint64_t handle = 0;
  if (given == nullptr || (given->usage & heap_description::is_sub_allocator) == 0 ||
      given->type != is_virtual_range || given->range == nullptr)
    return handle;
  with_intake([&](intake&) {
    std::string storage;
    std::string_view name = nvtx_text(given->name_type, given->name, storage);
    if (name.empty()) name = text_of_handle(domain);
    handle = annotated().add_heap(name.empty() ? "NVTX heap" : name, *given->range);
  });
  return handle;
}

void reset_heap(const void*, std::uint64_t heap) {
  with_intake([&](intake& in) { annotated().empty_heap(in, heap); });
}

void unregister_heap(const void* domain, std::uint64_t heap) {
  reset_heap(domain, heap);
  with_intake([&](intake&) { annotated().remove_heap(heap); });
}

void register_regions(const void*, const new_regions* given) {
  if (given == nullptr || given->type != is_virtual_range) return;
  with_intake([&](intake& in) {
    std::uint64_t* handles = given->handles;
    given->ranges.each([&](const virtual_range& range) {
      const std::uint64_t handle = annotated().add_region(in, given->heap, range);
      if (handles != nullptr) *handles++ = handle;
    });
  });
}

void resize_regions(const void*, const resized_regions* given) {
  if (given == nullptr || given->type != is_virtual_range) return;
  with_intake([&](intake& in) {
    given->ranges.each([&](const virtual_range& range) {
      annotated().resize_region(in, annotated().region_for(0, range.address), range.bytes);
    });
  });
}

void unregister_regions(const void*, const gone_regions* given) {
  if (given == nullptr) return;
  with_intake([&](intake& in) {
    given->references.each([&](std::uint64_t reference) {
      annotated().remove_region(in, annotated().region_for(given->reference_type, reference));
    });
  });
}

void name_regions(const void*, const named_regions* given) {
  if (given == nullptr) return;
  with_intake([&](intake& in) {
    given->names.each([&](const region_name& each) {
      std::string storage;
      annotated().name_region(in, each, nvtx_text(each.name_type, each.name, storage));
    });
  });
}

}  // namespace

void patch_nvtx_memory(const nvtx_extension& offered) {
  if (offered.module != memory_module) return;
  if (offered.revision != known_revision)
    return with_intake([](intake& in) { in.facts().missed_nvtx_heaps = 1; });
  offered.set(nvtx_memory::slot::register_heap, register_heap);
  offered.set(nvtx_memory::slot::unregister_heap, unregister_heap);
  offered.set(nvtx_memory::slot::reset_heap, reset_heap);
  offered.set(nvtx_memory::slot::register_regions, register_regions);
  offered.set(nvtx_memory::slot::resize_regions, resize_regions);
  offered.set(nvtx_memory::slot::unregister_regions, unregister_regions);
  offered.set(nvtx_memory::slot::name_regions, name_regions);
}

}  // namespace vramledger
