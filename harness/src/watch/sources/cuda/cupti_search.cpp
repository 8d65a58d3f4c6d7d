#include "watch/sources/cuda/cupti_search.hpp"

#include <link.h>

#include <algorithm>
#include <array>
#include <vector>

#include "common/base/loaded_modules.hpp"
#include "common/base/posix.hpp"
#include "common/base/split.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

constexpr std::array cupti_names{"libcupti.so.13", "libcupti.so.12"};

// Null if the loader does not say.
link_map* module_of(void* library) {
  link_map* module = nullptr;
  return dlinfo(library, RTLD_DI_LINKMAP, &module) == 0 ? module : nullptr;
}

// A library that is unloaded leaves a few blocks behind. A program that is built with a leak
// checker must not fail for those.
class leak_checker_pause {
 public:
  leak_checker_pause() { tell_checker("__lsan_disable"); }
  leak_checker_pause(const leak_checker_pause&) = delete;
  leak_checker_pause& operator=(const leak_checker_pause&) = delete;
  ~leak_checker_pause() { tell_checker("__lsan_enable"); }

 private:
  static void tell_checker(const char* name) {
    void (*function)() = nullptr;
    if (bind_symbol(RTLD_DEFAULT, name, function)) function();
  }
};

// Only the loader can search its own path. What it loads by name stays known by that name, so we
// let go of it again. Empty if there is none.
std::string file_on_loaders_path(const char* name) {
  const leak_checker_pause pause;
  const std::unique_ptr<void, int (*)(void*)> library(dlopen(name, RTLD_LAZY | RTLD_LOCAL),
                                                      dlclose);
  const link_map* module = library ? module_of(library.get()) : nullptr;
  return module != nullptr ? module->l_name : "";
}

// The loader gives a library that asks for libcupti.so.12 any loaded file of that soname, and one
// that was built for a newer CUPTI than ours would then miss symbols. With our copy's soname
// blanked in memory, each library gets the file that it would get without us.
void hide_soname(void* library) {
  link_map* module = module_of(library);
  if (module == nullptr) return;
  for (ElfW(Dyn)* entry = module->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_SONAME) continue;
    const auto page_bytes = static_cast<std::uintptr_t>(getpagesize());
    char* page =
        reinterpret_cast<char*>(entry) - reinterpret_cast<std::uintptr_t>(entry) % page_bytes;
    // The page may hold data too, so it stays writable.
    if (mprotect(page, page_bytes, PROT_READ | PROT_WRITE) == 0) entry->d_un.d_val = 0;
  }
}

void* load_unannounced(const fs::path& file) {
  if (void* programs_own = dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD)) return programs_own;
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library != nullptr) hide_soname(library);
  return library;
}

void add_folders_near(const fs::path& module, std::vector<fs::path>& folders) {
  const auto add = [&](const fs::path& folder) {
    if (std::ranges::find(folders, folder) == folders.end()) folders.push_back(folder);
  };
  for (fs::path above = module; above.has_relative_path(); above = above.parent_path()) {
    if (!above.filename().string().ends_with("-packages")) continue;
    add(above / "nvidia/cu13/lib");
    add(above / "nvidia/cuda_cupti/lib");
  }
  if (!module.filename().string().starts_with("libcudart.so")) return;
  add(module.parent_path());
  add(module.parent_path() / "../extras/CUPTI/lib64");
}

// Where a build on this machine would look for its toolkit.
std::vector<fs::path> machines_toolkits() {
  std::vector<fs::path> toolkits{environment("CUDA_HOME"), environment("CUDA_PATH")};
  for (const std::string_view folder : nonempty_parts(environment("PATH"), ':')) {
    std::error_code missing;
    if (folder.starts_with('/'))
      toolkits.push_back(
          fs::canonical(fs::path(folder) / "nvcc", missing).parent_path().parent_path());
  }
  toolkits.emplace_back("/usr/local/cuda");
  std::erase_if(toolkits, [](const fs::path& toolkit) { return toolkit.is_relative(); });
  return toolkits;
}

std::vector<fs::path> toolkit_folders() {
  // A release has none, since it was built on another machine.
  if (const fs::path own(VRAMLEDGER_CUPTI_FOLDER); !own.empty()) return {own};
  std::vector<fs::path> folders;
  for (const fs::path& toolkit : machines_toolkits()) {
    for (const char* below : {"lib64", "extras/CUPTI/lib64", "lib"})
      folders.push_back(toolkit / below);
  }
  return folders;
}

std::vector<fs::path> likely_folders() {
  std::vector<fs::path> folders = toolkit_folders();
  for (const dl_phdr_info& module : loaded_modules()) add_folders_near(module.dlpi_name, folders);
  return folders;
}

}  // namespace

void search_for_cupti(const std::function<bool(void* library)>& accept) {
  const auto offer = [&](void* library) { return library != nullptr && accept(library); };
  for (const char* name : cupti_names) {
    if (offer(dlopen(name, RTLD_NOW | RTLD_NOLOAD))) return;
  }
  const std::vector<fs::path> folders = likely_folders();
  for (const char* name : cupti_names) {
    const std::string found = file_on_loaders_path(name);
    if (!found.empty() && offer(load_unannounced(found))) return;
    for (const fs::path& folder : folders) {
      if (offer(load_unannounced(folder / name))) return;
    }
  }
}

}  // namespace vramledger
