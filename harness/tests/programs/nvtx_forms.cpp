// Opens a range in every way that NVTX has. It needs no GPU.

#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include <string>
#include <thread>
#include <utility>

#if __has_include(<nvtx3/nvtx3.hpp>)
#include <nvtx3/nvtx3.hpp>
#endif

namespace {

nvtxEventAttributes_t event_with(nvtxMessageType_t type) {
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = sizeof event;
  event.messageType = type;
  return event;
}

#if __has_include(<nvtx3/nvtx3.hpp>)
using nvtx3::scoped_range;
#else
// CUDA 12.4 lacks the C++ header. Its ranges make these calls, with no domain.
class scoped_range {
 public:
  explicit scoped_range(const std::string& name) {
    nvtxEventAttributes_t event = event_with(NVTX_MESSAGE_TYPE_ASCII);
    event.message.ascii = name.c_str();
    nvtxDomainRangePushEx(nullptr, &event);
  }
  ~scoped_range() { nvtxDomainRangePop(nullptr); }
};
#endif

void strings_and_domains() {
  const scoped_range outer("scoped");
  nvtxRangePushW(L"wide \u00e9\u4e16\U0001f600");
  nvtxRangePop();

  nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
  nvtxEventAttributes_t registered = event_with(NVTX_MESSAGE_TYPE_REGISTERED);
  registered.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  nvtxDomainRangePushEx(domain, &registered);
  nvtxRangePushA("default-domain");
  nvtxDomainRangePop(nvtxDomainCreateW(L"solver"));  // ends "registered", and not the inner one
  nvtxRangePushA("after");
  nvtxRangePop();
  nvtxRangePop();

  const nvtxEventAttributes_t nameless = event_with(NVTX_MESSAGE_UNKNOWN);
  nvtxRangePushEx(&nameless);
  nvtxRangePop();
}

void started_ranges() {
  const nvtxRangeId_t crossing = nvtxRangeStartA("started");
  nvtxRangePushA("inside");
  nvtxRangePop();
  std::thread([&] { nvtxRangeEnd(crossing); }).join();
  nvtxRangePushA("outside");
  nvtxRangePop();

  nvtxRangeId_t previous = nvtxRangeStartA("frame");
  for (int frame = 1; frame < 12; ++frame)
    nvtxRangeEnd(std::exchange(previous, nvtxRangeStartA("frame")));
  nvtxRangeEnd(previous);
}

// Fortran codes bind these by symbol, and pad names with blanks.
void legacy_library(const char* file) {
  void* library = dlopen(file, RTLD_NOW);
  reinterpret_cast<int (*)(const char*)>(dlsym(library, "nvtxRangePushA"))("legacy      ");
  nvtxRangePushA("from-headers");
  reinterpret_cast<int (*)()>(dlsym(library, "nvtxRangePop"))();
  nvtxRangePop();
}

}  // namespace

int main(int count, char** words) {
  nvtxRangePop();
  strings_and_domains();
  started_ranges();
  if (count > 1) legacy_library(words[1]);
  for (int step = 0; step < 20; ++step) {
    const scoped_range numbered("iteration " + std::to_string(step));
  }
}
