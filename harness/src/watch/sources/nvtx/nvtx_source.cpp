#include "watch/sources/nvtx/nvtx_source.hpp"

#include <nvtx3/nvToolsExt.h>

#include "common/known/libraries.hpp"
#include "watch/sources/nvtx/nvtx_ranges.hpp"
#include "watch/sources/nvtx/nvtx_text.hpp"
#include "watch/sources/nvtx/payload_source.hpp"

namespace vramledger {
namespace {

using attributes = const nvtxEventAttributes_t*;

template <class Letter>
std::string_view name_in(nvtxDomainHandle_t, const Letter* text, std::string& storage) {
  return nvtx_text(text, storage);
}

std::string_view name_in(nvtxDomainHandle_t domain, attributes given, std::string& storage) {
  if (given == nullptr) return "";
  const std::string_view message = nvtx_text(given->messageType, given->message, storage);
  return !message.empty() ? message : name_in_payloads_of(domain, *given, storage);
}

template <class Message>
int push_in(nvtxDomainHandle_t domain, Message message) {
  return nvtx_ranges::push(domain,
                           [&](std::string& storage) { return name_in(domain, message, storage); });
}

template <class Message>
int push_plain(Message message) {
  return push_in(nullptr, message);
}

int pop_in(nvtxDomainHandle_t domain) {
  return nvtx_ranges::pop(domain);
}

int pop_plain() {
  return pop_in(nullptr);
}

template <class Message>
nvtxRangeId_t start_in(nvtxDomainHandle_t domain, Message message) {
  return nvtx_ranges::start(
      domain, [&](std::string& storage) { return name_in(domain, message, storage); });
}

template <class Message>
nvtxRangeId_t start_plain(Message message) {
  return start_in(nullptr, message);
}

void end_in(nvtxDomainHandle_t, nvtxRangeId_t id) {
  nvtx_ranges::end(id);
}

template <class Handle, class Letter>
Handle create_handle(const Letter* text) {
  void* handle = nullptr;
  with_intake([&](intake&) {
    std::string storage;
    handle = handle_for_text(nvtx_text(text, storage));
  });
  return static_cast<Handle>(handle);
}

template <class Letter>
nvtxDomainHandle_t create_domain(const Letter* name) {
  auto* domain = create_handle<nvtxDomainHandle_t>(name);
  with_intake([&](intake&) {
    std::vector<const void*>& known = nvtx_ranges::domains_of_libraries();
    if (std::ranges::count(library_domains, text_of_handle(domain)) > 0 &&
        std::ranges::count(known, domain) == 0)
      known.push_back(domain);
  });
  return domain;
}

template <class Letter>
nvtxStringHandle_t register_text(nvtxDomainHandle_t, const Letter* text) {
  return create_handle<nvtxStringHandle_t>(text);
}

// The legacy library's table is one slot shorter.
class function_table {
 public:
  function_table(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &slots_, &size_) == 0) size_ = 0;
  }

  template <class Function>
  void set(unsigned id, Function* function) const {
    if (id < size_ && slots_[id] != nullptr)
      *slots_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned size_ = 0;
};

}  // namespace

bool patch_nvtx_ranges(nvtx_export_table export_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return false;

  const function_table core(*callbacks, NVTX_CB_MODULE_CORE);
  core.set(NVTX_CBID_CORE_RangePushA, push_plain<const char*>);
  core.set(NVTX_CBID_CORE_RangePushW, push_plain<const wchar_t*>);
  core.set(NVTX_CBID_CORE_RangePushEx, push_plain<attributes>);
  core.set(NVTX_CBID_CORE_RangePop, pop_plain);
  core.set(NVTX_CBID_CORE_RangeStartA, start_plain<const char*>);
  core.set(NVTX_CBID_CORE_RangeStartW, start_plain<const wchar_t*>);
  core.set(NVTX_CBID_CORE_RangeStartEx, start_plain<attributes>);
  core.set(NVTX_CBID_CORE_RangeEnd, nvtx_ranges::end);

  const function_table domains(*callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, push_in<attributes>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, pop_in);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, start_in<attributes>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, end_in);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, create_domain<char>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, create_domain<wchar_t>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, register_text<char>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, register_text<wchar_t>);
  return true;
}

}  // namespace vramledger
