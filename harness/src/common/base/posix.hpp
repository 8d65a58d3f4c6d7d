#pragma once

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>
#include <utility>

// Small wrappers of POSIX calls, and RAII for descriptors and mappings.

namespace vramledger {

inline std::string last_error() {
  return std::generic_category().message(errno);
}

// Empty when unset.
inline std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

inline std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

// Empty if it is not known.
inline std::string own_executable() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown);
}

// glibc has gettid() only from 2.30.
inline bool is_main_thread() {
  return syscall(SYS_gettid) == getpid();
}

inline constexpr std::int64_t no_such_file = -1;

// In nanoseconds.
inline std::int64_t time_of_modification(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0
             ? status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec
             : no_such_file;
}

// The clock that /proc uses for the start time of a process.
inline std::int64_t nanoseconds_since_boot() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

class descriptor {
 public:
  explicit descriptor(int number = -1) noexcept : number_(number) {}
  descriptor(descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  descriptor& operator=(descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const noexcept { return number_; }
  explicit operator bool() const noexcept { return number_ >= 0; }

 private:
  int number_;
};

template <class T>
struct unmapper {
  void operator()(T* object) const noexcept { munmap(object, sizeof(T)); }
};

template <class T>
using mapped = std::unique_ptr<T, unmapper<T>>;

// A T over zeroed pages, which cost nothing until they are touched.
template <class T>
mapped<T> map_object() {
  static_assert(std::is_trivially_copyable_v<T>);
  void* memory = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return mapped<T>(static_cast<T*>(memory));
}

// dlsym with a type, for a function or a variable. False if the symbol is missing.
template <class Function>
bool bind_symbol(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  return function != nullptr;
}

}  // namespace vramledger
