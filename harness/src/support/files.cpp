#include "support/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <cctype>
#include <charconv>

#include "base/hash.hpp"
#include "base/posix.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace vramledger {

void read_in_chunks(const std::filesystem::path& file,
                    const std::function<void(std::string_view)>& take) {
  const auto unreadable = [&] {
    return input_error(file, "cannot be read: " + last_error(),
                       "Check the path and its permissions");
  };
  const descriptor input(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!input) throw unreadable();
  std::array<char, 65536> chunk;
  while (const ssize_t count = read(input.get(), chunk.data(), chunk.size())) {
    if (count < 0) throw unreadable();
    take({chunk.data(), static_cast<std::size_t>(count)});
  }
}

std::string read_file(const std::filesystem::path& file, std::int64_t limit) {
  const auto too_large = [&] {
    return input_error(file, "is larger than the limit of " + format_bytes(limit),
                       "Check that it is the right file, or split it");
  };
  std::error_code not_regular;
  const auto size = std::filesystem::file_size(file, not_regular);
  if (!not_regular && size > static_cast<std::uintmax_t>(limit)) throw too_large();

  std::string text;
  read_in_chunks(file, [&](std::string_view chunk) {
    text += chunk;
    if (std::ssize(text) > limit) throw too_large();
  });
  return text;
}

void write_file(const std::filesystem::path& file, std::string_view text, bool durable) {
  const auto unwritable = [&](const std::string& cause) {
    return input_error(file, "cannot be written: " + cause,
                       "Check the folder's permissions and free space");
  };
  std::error_code error;
  if (file.has_parent_path()) std::filesystem::create_directories(file.parent_path(), error);
  if (error) throw unwritable(error.message());
  const descriptor output(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!output) throw unwritable(last_error());
  while (!text.empty()) {
    const ssize_t count = write(output.get(), text.data(), text.size());
    if (count < 0) throw unwritable(last_error());
    text.remove_prefix(static_cast<std::size_t>(count));
  }
  if (durable && fsync(output.get()) != 0) throw unwritable(last_error());
}

void replace_file(const std::filesystem::path& file, std::string_view text) {
  std::error_code ignored;
  const std::filesystem::path target =
      std::filesystem::weakly_canonical(std::filesystem::absolute(file));
  const std::filesystem::path draft =
      target.parent_path() / fmt::format(".{}.{}", target.filename().string(), getpid());
  try {
    write_file(draft, text, true);
    if (std::rename(draft.c_str(), target.c_str()) == 0) return;
    throw input_error(file, "cannot be replaced: " + last_error(),
                      "Check the folder's permissions");
  } catch (const input_error&) {
    std::filesystem::remove(draft, ignored);
    throw;
  }
}

std::string file_stem_for(std::string_view name) {
  constexpr std::size_t longest = 160;
  std::string stem;
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(byte) != 0 ||
                       std::string_view("_-=,[]+@").find(letter) != std::string_view::npos ||
                       (letter == '.' && !stem.empty());
    stem += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  if (!stem.empty() && stem.size() <= longest) return stem;
  return fmt::format("{}~{:016x}", stem.substr(0, longest), stable_hash(name));
}

std::string name_of_stem(std::string_view stem) {
  std::string name;
  stem = stem.substr(0, stem.find('~'));
  for (std::size_t at = 0; at < stem.size(); ++at) {
    auto byte = static_cast<unsigned char>(stem[at]);
    if (byte == '%' && at + 2 < stem.size()) {
      std::from_chars(&stem[at + 1], &stem[at + 1] + 2, byte, 16);
      at += 2;
    }
    name += static_cast<char>(byte);
  }
  return name;
}

temporary_folder::temporary_folder() {
  const std::string_view parent = environment("TMPDIR");
  std::string pattern =
      std::filesystem::absolute(parent.empty() ? "/tmp" : parent) / "vramledger-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw input_error(pattern, "cannot be created: " + last_error(),
                      "Point TMPDIR at a writable folder");
  }
  path_ = pattern;
}

temporary_folder::~temporary_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace vramledger
