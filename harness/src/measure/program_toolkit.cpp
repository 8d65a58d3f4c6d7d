#include "measure/program_toolkit.hpp"

#include "common/base/limits.hpp"
#include "common/base/posix.hpp"
#include "common/data/device_identity.hpp"
#include "common/symbols/elf_file.hpp"

namespace vramledger {
namespace {

// The major and minor version that follow `mark` in the text; empty if `mark` is not there.
std::string release_after(std::string_view mark, std::string_view text) {
  const std::size_t start = text.find(mark);
  if (start == std::string_view::npos) return "";
  text.remove_prefix(start + mark.size());
  text = text.substr(0, text.find_first_not_of("0123456789."));
  return std::string(text.substr(0, text.find('.', text.find('.') + 1)));
}

}  // namespace

std::string toolkit_of(const std::string& runtime_file) {
  const std::string_view name = base_name(runtime_file);
  // With a static runtime, newer compilers still leave their release in each kernel's image.
  const std::string release =
      name.starts_with("libcudart")
          ? release_after(".so.", name)
          : release_after("Cuda compilation tools, release ",
                          elf_file(runtime_file).section(".nv_fatbin").substr(0, 4 * mib));
  return release.empty() ? std::string(unknown_toolkit) : release;
}

}  // namespace vramledger
