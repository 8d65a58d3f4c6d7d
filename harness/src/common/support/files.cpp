#include "common/support/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <array>
#include <cctype>
#include <charconv>
#include <set>

#include "common/base/hash.hpp"
#include "common/base/posix.hpp"
#include "common/support/error.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

// A link stays a link: people use them to let two cards share their baselines.
std::map<fs::path, std::string> with_links_followed(const std::map<fs::path, std::string>& texts) {
  std::map<fs::path, std::string> targets;
  for (const auto& [file, text] : texts) {
    const auto [target, is_new] =
        targets.try_emplace(fs::weakly_canonical(fs::absolute(file)), text);
    if (is_new || target->second == text) continue;
    throw input_error(file, "a link makes this one file with another, which gets other figures",
                      "Update one of them at a time, or replace the link with a file");
  }
  return targets;
}

input_error unwritable(const fs::path& file, const std::string& cause) {
  return {file, "cannot be written: " + cause, "Check the folder's permissions and free space"};
}

descriptor write_and_keep_open(const fs::path& file, std::string_view text) {
  std::error_code error;
  if (file.has_parent_path()) fs::create_directories(file.parent_path(), error);
  if (error) throw unwritable(file, error.message());
  descriptor output(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!output) throw unwritable(file, last_error());
  while (!text.empty()) {
    const ssize_t count = write(output.get(), text.data(), text.size());
    if (count < 0) throw unwritable(file, last_error());
    text.remove_prefix(static_cast<std::size_t>(count));
  }
  return output;
}

void sync_file_systems_of(const std::map<fs::path, std::string>& texts) {
  std::set<fs::path> folders;
  for (const auto& [file, text] : texts) folders.insert(file.parent_path());
  for (const fs::path& folder : folders) {
    const descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!opened || syncfs(opened.get()) != 0) throw unwritable(folder, last_error());
  }
}

}  // namespace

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

void write_file(const std::filesystem::path& file, std::string_view text) {
  write_and_keep_open(file, text);
}

void replace_file(const std::filesystem::path& file, std::string_view text) {
  replace_files({{file, std::string(text)}}, std::to_string(getpid()));
}

descriptor lock_folder(const fs::path& root) {
  std::error_code error;
  fs::create_directories(root, error);
  descriptor folder(error ? -1 : open(root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder || flock(folder.get(), LOCK_EX) != 0) {
    throw input_error(root,
                      "cannot be opened for an update: " + (error ? error.message() : last_error()),
                      "Check the folder's permissions, or name another");
  }
  return folder;
}

void replace_files(const std::map<fs::path, std::string>& texts_by_name,
                   std::string_view draft_suffix) {
  const auto draft_of = [&](const fs::path& file) {
    return file.parent_path() / fmt::format(".{}.{}", file.filename().string(), draft_suffix);
  };
  const std::map<fs::path, std::string> texts = with_links_followed(texts_by_name);
  // One syncfs is far cheaper than thousands of fsyncs. But syncfs also waits for other programs'
  // data, so up to 100 files are synced one by one.
  const bool syncs_each = texts.size() <= 100;
  try {
    for (const auto& [file, text] : texts) {
      const descriptor draft = write_and_keep_open(draft_of(file), text);
      if (syncs_each && fsync(draft.get()) != 0) throw unwritable(draft_of(file), last_error());
    }
    if (!syncs_each) sync_file_systems_of(texts);
    for (const auto& [file, text] : texts) {
      if (std::rename(draft_of(file).c_str(), file.c_str()) == 0) continue;
      throw input_error(file, "cannot be replaced: " + last_error(),
                        "Check the folder's permissions");
    }
  } catch (const input_error&) {
    std::error_code ignored;
    for (const auto& [file, text] : texts) fs::remove(draft_of(file), ignored);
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
