// Our own NVTX table. Each shared object in the program has one to patch; the state is shared.

#include <nvtx3/nvToolsExt.h>

#include <bit>
#include <cwchar>
#include <set>

#include "watch/injected/tracker.hpp"

namespace vramledger {
namespace {

std::string text_of(const char* text) {
  return text != nullptr ? std::string(text, strnlen(text, limits::name_bytes)) : "";
}

// The C library's conversions follow the program's locale, which is often plain "C".
std::string text_of(const wchar_t* text) {
  std::string utf8;
  for (; text != nullptr && *text != 0 && utf8.size() < limits::name_bytes; ++text) {
    const auto code = std::bit_cast<std::uint32_t>(*text);
    const unsigned extra =
        unsigned{code >= 0x80} + unsigned{code >= 0x800} + unsigned{code >= 0x10000};
    constexpr std::array<std::uint32_t, 4> leads{0, 0xc0, 0xe0, 0xf0};
    utf8 += static_cast<char>(leads[extra] | code >> (6 * extra));
    for (unsigned next = extra; next-- > 0;)
      utf8 += static_cast<char>(0x80U | (code >> (6 * next) & 0x3fU));
  }
  return utf8;
}

// A handle is the address of its text, which lives for ever.
const std::string* kept_text(const std::string& text) {
  static auto& texts = *new std::set<std::string>;
  return &*texts.insert(text).first;
}

template <class Handle, class Letter>
Handle intern(const Letter* text) {
  const std::string* kept = nullptr;
  tracker::with([&](tracker&, watched_thread&) { kept = kept_text(text_of(text)); });
  return reinterpret_cast<Handle>(const_cast<std::string*>(kept));
}

std::string_view view_of(const char* text, std::string&) {
  return text != nullptr ? std::string_view(text, strnlen(text, limits::name_bytes)) : "";
}

std::string_view view_of(const wchar_t* text, std::string& storage) {
  return storage = text_of(text);
}

std::string_view view_of(const nvtxEventAttributes_t* event, std::string& storage) {
  if (event == nullptr) return "";
  if (event->messageType == NVTX_MESSAGE_TYPE_ASCII) return view_of(event->message.ascii, storage);
  if (event->messageType == NVTX_MESSAGE_TYPE_UNICODE)
    return view_of(event->message.unicode, storage);
  const bool is_registered =
      event->messageType == NVTX_MESSAGE_TYPE_REGISTERED && event->message.registered != nullptr;
  return is_registered
             ? std::string_view(*reinterpret_cast<const std::string*>(event->message.registered))
             : "";
}

// Returns an id for a started range, and the depth for a pushed one.
template <class Result, class Message>
[[gnu::flatten]] Result open_in(nvtxDomainHandle_t domain, Message message) {
  std::uint64_t result = 0;
  tracker::with([&](tracker& state, watched_thread& thread) {
    std::string storage;
    std::string_view name = view_of(message, storage);
    name = name.substr(0, name.find_last_not_of(' ') + 1);  // Fortran pads with blanks
    result = state.open_range(thread, reinterpret_cast<std::uint64_t>(domain), name,
                              std::is_same_v<Result, nvtxRangeId_t>);
  });
  return static_cast<Result>(result);
}

template <class Result, class Message>
Result open_plain(Message message) {
  return open_in<Result>(nullptr, message);
}

[[gnu::flatten]] int pop_in(nvtxDomainHandle_t domain) {
  int depth = -1;
  tracker::with([&](tracker& state, watched_thread& thread) {
    depth = state.pop_range(thread, reinterpret_cast<std::uint64_t>(domain));
  });
  return depth;
}

int pop() {
  return pop_in(nullptr);
}

void end(nvtxRangeId_t id) {
  tracker::with([&](tracker& state, watched_thread&) { state.end_range(id); });
}

void end_in(nvtxDomainHandle_t, nvtxRangeId_t id) {
  end(id);
}

template <class Letter>
nvtxStringHandle_t register_text(nvtxDomainHandle_t, const Letter* text) {
  return intern<nvtxStringHandle_t>(text);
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
}  // namespace vramledger

extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t export_table) {
  using namespace vramledger;
  using event = const nvtxEventAttributes_t*;
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return 0;

  const function_table core(*callbacks, NVTX_CB_MODULE_CORE);
  core.set(NVTX_CBID_CORE_RangePushA, open_plain<int, const char*>);
  core.set(NVTX_CBID_CORE_RangePushW, open_plain<int, const wchar_t*>);
  core.set(NVTX_CBID_CORE_RangePushEx, open_plain<int, event>);
  core.set(NVTX_CBID_CORE_RangePop, pop);
  core.set(NVTX_CBID_CORE_RangeStartA, open_plain<nvtxRangeId_t, const char*>);
  core.set(NVTX_CBID_CORE_RangeStartW, open_plain<nvtxRangeId_t, const wchar_t*>);
  core.set(NVTX_CBID_CORE_RangeStartEx, open_plain<nvtxRangeId_t, event>);
  core.set(NVTX_CBID_CORE_RangeEnd, end);

  const function_table domains(*callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, open_in<int, event>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, pop_in);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, open_in<nvtxRangeId_t, event>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, end_in);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, intern<nvtxDomainHandle_t, char>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, intern<nvtxDomainHandle_t, wchar_t>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, register_text<char>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, register_text<wchar_t>);
  return 1;
}
