// Memory that is mapped by hand, or shared with other processes.

#include "watch/sources/cuda/driver_call.hpp"
#include "watch/sources/cuda/driver_queries.hpp"

namespace vramledger {
namespace {

// It outlives its context.
void create_physical(const driver_call& call) {
  const auto& params = call.params<cuMemCreate_params>();
  const placement where = placement_of(params.prop->type, params.prop->location);
  call.in.emit(events::acquire{.key = call.cuda.physical.create(call.in, *params.handle),
                               .bytes = static_cast<std::int64_t>(params.size),
                               .measure = where.measure,
                               .backed = backing::granules,
                               .device = call.device_of(where)});
}

void retain_physical(const driver_call& call) {
  const auto& params = call.params<cuMemRetainAllocationHandle_params>();
  call.cuda.physical.retain(call.in, *params.handle, id_of(params.addr));
}

void map_physical(const driver_call& call) {
  const auto& params = call.params<cuMemMap_params>();
  call.cuda.physical.map(call.in, params.ptr, params.size, params.handle);
}

void unmap_physical(const driver_call& call) {
  const auto& params = call.params<cuMemUnmap_params>();
  call.cuda.physical.unmap(call.in, params.ptr, params.size, call.began());
}

void release_physical(const driver_call& call) {
  call.cuda.physical.release(call.in, call.handle(), call.began());
}

void export_physical(const driver_call& call) {
  const auto& params = call.params<cuMemExportToShareableHandle_params>();
  if (params.handleType == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
    call.cuda.physical.export_as(params.handle, *static_cast<const int*>(params.shareableHandle));
}

void create_multicast(const driver_call& call) {
  call.acquire_object(call.cuda.physical.create(call.in, call.made()), gauge::multicast_objects);
}

void acquire_import(const driver_call& call, block_key key, std::uint64_t context = 0) {
  call.in.emit(events::acquire{
      .key = key, .measure = gauge::ipc_mappings, .backed = backing::imported, .context = context});
}

void import_physical(const driver_call& call) {
  const auto& params = call.params<cuMemImportFromShareableHandle_params>();
  const bool is_our_own =
      params.shHandleType == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR &&
      call.cuda.physical.import_own(call.in, call.made(), static_cast<int>(id_of(params.osHandle)));
  if (!is_our_own) acquire_import(call, call.cuda.physical.create(call.in, call.made()));
}

// The calls that give an address for another process's block don't tell its size.
driver_answer ask_size_of_import(const CUpti_CallbackData& data) noexcept {
  const std::uint64_t address = *static_cast<const creation_params*>(data.functionParams)->made;
  return {.bytes = size_of_block_at(address).value_or(0)};
}

void acquire_import_at_address(const driver_call& call, std::uint64_t context) {
  const block_key key{call.made()};
  acquire_import(call, key, context);
  call.in.emit(events::mapping{.address = key.address, .bytes = call.answer.bytes, .shown = key});
}

// It is freed as any stream-ordered block is.
void import_from_mem_pool(const driver_call& call) {
  acquire_import_at_address(call, 0);
}

void open_block(const driver_call& call) {
  cuda_state::opened_block& opened = call.cuda.opened_blocks[call.made()];
  opened.context = id_of(call.data.context);
  if (++opened.opens == 1) acquire_import_at_address(call, opened.context);
}

void close_block(const driver_call& call) {
  const auto opened = call.cuda.opened_blocks.find(call.handle());
  if (opened == call.cuda.opened_blocks.end() || --opened->second.opens > 0) return;
  call.cuda.opened_blocks.erase(opened);
  call.in.emit(events::release{{call.handle()}});
}

}  // namespace

void add_shared_memory_rules(call_rules& rules) {
  VRAMLEDGER_RULE(cuMemCreate, allocates, create_physical, .on_failure = note_out_of_memory);
  VRAMLEDGER_RULE(cuMemRetainAllocationHandle, none, retain_physical);
  VRAMLEDGER_RULE(cuMemMap, none, map_physical);
  VRAMLEDGER_RULE(cuMemUnmap, frees, unmap_physical);
  VRAMLEDGER_RULE(cuMemRelease, frees, release_physical);
  VRAMLEDGER_RULE(cuMemExportToShareableHandle, none, export_physical);
  VRAMLEDGER_RULE(cuMemImportFromShareableHandle, none, import_physical);
  VRAMLEDGER_RULE(cuMulticastCreate, none, create_multicast);

  VRAMLEDGER_RULE(cuMemPoolImportPointer, allocates, import_from_mem_pool,
                  .ask_driver = ask_size_of_import);
  VRAMLEDGER_RULE(cuIpcOpenMemHandle, allocates, open_block, .ask_driver = ask_size_of_import);
  VRAMLEDGER_RULE(cuIpcOpenMemHandle_v2, allocates, open_block, .ask_driver = ask_size_of_import);
  VRAMLEDGER_RULE(cuIpcCloseMemHandle, frees, close_block);
}

}  // namespace vramledger
