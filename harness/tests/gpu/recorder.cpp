// Prints a program's driver calls and NVTX ranges as a trace for `replay`. Name this library in
// both CUDA_INJECTION64_PATH and NVTX_INJECTION64_PATH.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cinttypes>
#include <cstdio>

#include "stand_in/call_shapes.hpp"

namespace {

void print_word(std::uint64_t word) {
  std::printf(" %#" PRIx64, word);
}

void print_call(const stand_in::call_shape& shape, const CUpti_CallbackData& call) {
  std::printf(" %d", *static_cast<const int*>(call.functionReturnValue));
  print_word(reinterpret_cast<std::uint64_t>(call.context));
  for (std::size_t index = 0; index < shape.letters.size(); ++index) {
    const std::uint64_t* target =
        static_cast<const std::uint64_t* const*>(call.functionParams)[index];
    if (shape.letters[index] == 'v') print_word(reinterpret_cast<std::uint64_t>(target));
    if (shape.letters[index] == 'o' && target == nullptr) std::printf(" null");
    if (shape.letters[index] == 'o' && target != nullptr) print_word(*target);
    for (std::size_t word = 0; shape.letters[index] == 's' && word < shape.struct_words; ++word)
      print_word(target[word]);
  }
}

void print_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  std::uint32_t number = 0;
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED || id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    number = static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor)->moduleId;
  } else if (cuptiGetDeviceId(resource.context, &number) != CUPTI_SUCCESS) {
    std::abort();
  }
  print_word(reinterpret_cast<std::uint64_t>(resource.context));
  print_word(number);
}

void record(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  for (const auto& [name, event] : stand_in::resource_events()) {
    if (domain != CUPTI_CB_DOMAIN_RESOURCE || event != id) continue;
    std::printf("%s", name.c_str());
    print_resource(id, *static_cast<const CUpti_ResourceData*>(data));
    std::puts("");
  }
  for (const auto& [name, shape] : stand_in::call_shapes()) {
    const auto* call = static_cast<const CUpti_CallbackData*>(data);
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API || shape.id != id ||
        call->callbackSite != CUPTI_API_EXIT)
      continue;
    std::printf("%s", name.c_str());
    print_call(shape, *call);
    std::puts("");
  }
}

int push(const char* name) {
  return std::printf("push %s\n", name);
}
int pop() {
  return std::puts("pop");
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  CUpti_SubscriberHandle subscriber = nullptr;
  return cuptiSubscribe(&subscriber, record, nullptr) == CUPTI_SUCCESS &&
         cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API) == CUPTI_SUCCESS &&
         cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE) == CUPTI_SUCCESS;
}

extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t export_table) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS))
      ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  *table[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
  *table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}
