#include "library/modules.hpp"

#include <link.h>

#include <array>
#include <climits>
#include <stdexcept>

namespace vramledger {

// The loader keeps the folder as an absolute path, so this works after the program calls chdir.
std::string file_beside_library(const char* name) {
  static const char inside_library = 0;
  Dl_info ignored{};
  void* library = nullptr;
  std::array<char, PATH_MAX> folder{};
  if (dladdr1(&inside_library, &ignored, &library, RTLD_DL_LINKMAP) == 0 ||
      dlinfo(library, RTLD_DI_ORIGIN, folder.data()) != 0)
    throw std::runtime_error("the loader does not say where libvramledger is");
  return std::string(folder.data()) + "/" + name;
}

}  // namespace vramledger
