#include "ledger/file/load_flag.hpp"

#include <fcntl.h>

namespace vramledger {

load_flag::load_flag(const std::filesystem::path& folder) {
  constexpr std::size_t bytes = sizeof(std::atomic<bool>);
  const descriptor file(open((folder / "load").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  void* memory = file && ftruncate(file.get(), bytes) == 0
                     ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0)
                     : MAP_FAILED;
  if (memory == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "the flag for a server's load");
  raised_.reset(static_cast<std::atomic<bool>*>(memory));
}

}  // namespace vramledger
