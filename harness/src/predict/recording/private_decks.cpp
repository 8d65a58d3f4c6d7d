#include "predict/recording/private_decks.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/inotify.h>

#include <algorithm>
#include <cctype>
#include <climits>

#include "common/base/limits.hpp"
#include "common/support/error.hpp"
#include "common/support/files.hpp"
#include "script/language/recipe_reader.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

// All runs use the same path, since a Python program's sites are identified by their files' paths.
fs::path place_of_mirrors() {
  static const temporary_folder place;
  return place.path() / "mirror";
}

std::vector<fs::path> decks_of(const std::vector<deck_template>& templates, const fs::path& folder,
                               const param_values& size) {
  std::vector<fs::path> decks;
  for (const deck_template& each : templates) {
    const fs::path& deck = decks.emplace_back(fs::absolute(folder / with_values(each.to, size)));
    std::error_code unknown;
    if (fs::equivalent(folder / each.from, deck, unknown) || fs::is_directory(deck, unknown) ||
        !deck.has_filename())
      throw input_error(folder / each.to, "this is the template itself, or a folder",
                        "Name the file that the program reads after the colon");
  }
  return decks;
}

// The descriptor becomes readable once one of the files is opened. It is empty if inotify fails.
descriptor watch_opens_of(const std::vector<fs::path>& files) {
  descriptor opens(inotify_init1(IN_CLOEXEC));
  for (const fs::path& file : files) {
    if (inotify_add_watch(opens.get(), file.c_str(), IN_OPEN) < 0 && errno != ENOENT)
      return descriptor();
  }
  return opens;
}

bool was_opened(const descriptor& opens) {
  pollfd asked{opens.get(), POLLIN, 0};
  return poll(&asked, 1, 0) > 0;
}

bool continues_a_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '.' || letter == '_' ||
         letter == '-';
}

// "--deck=/run/a.in" and "-i/run/a.in" have a path there, and "/old/run/a.in" or "./run" has none.
bool begins_a_path(std::string_view text, std::size_t at) {
  return at == 0 || std::string_view(" \t\n=:,;'\"<>(@").find(text[at - 1]) != std::string::npos ||
         (at == 2 && text[0] == '-');
}

}  // namespace

private_decks::private_decks(const std::vector<deck_template>& templates, const fs::path& folder,
                             const param_values& size)
    : folder_(fs::absolute(folder / ".")),
      decks_(decks_of(templates, folder, size)),
      mirror_(place_of_mirrors(), folder_, decks_) {
  std::vector<fs::path> written;
  for (std::size_t index = 0; index < templates.size(); ++index) {
    const fs::path from = folder / templates[index].from;
    const fs::path& deck = written.emplace_back(mirror_.mirrored_file(decks_[index]));
    write_file(deck, with_values(read_file(from, limits::case_file_bytes), size));
    std::error_code unknown;
    // It may be executable.
    fs::permissions(deck, fs::status(from, unknown).permissions(), unknown);
  }
  opens_of_written_ = watch_opens_of(written);
  opens_of_originals_ = watch_opens_of(decks_);
}

// Paths are compared after resolving them, since they may be spelled through a link.
std::string private_decks::redirected(const std::string& text) const {
  std::set<fs::path> folders{mirror_.mirrored_folder(folder_)};
  std::set<fs::path> decks;
  for (const fs::path& deck : decks_) {
    decks.insert(mirror_.mirrored_file(deck));
    folders.insert(mirror_.mirrored_folder(deck.parent_path()));
  }
  // The shortest prefix of `rest` that is a deck, a deck's folder or the program's folder.
  struct known_prefix {
    std::size_t length = 0;
    fs::path mirrored;
  };
  const auto known_start_of = [&](std::string_view rest) -> known_prefix {
    for (std::size_t end = 2; end <= std::min<std::size_t>(rest.size(), PATH_MAX); ++end) {
      if (end < rest.size() && continues_a_name(rest[end])) continue;
      const fs::path start = rest.substr(0, end);
      if (decks.contains(mirror_.mirrored_file(start))) return {end, mirror_.mirrored_file(start)};
      if (folders.contains(mirror_.mirrored_folder(start)))
        return {end, mirror_.mirrored_folder(start)};
      std::error_code unknown;
      if (end < rest.size() && rest[end] == '/' && !fs::exists(start, unknown)) break;
    }
    return {};
  };
  std::string changed;
  for (std::size_t at = 0; at < text.size();) {
    const auto [length, mirrored] = text[at] == '/' && begins_a_path(text, at)
                                        ? known_start_of(std::string_view(text).substr(at))
                                        : known_prefix();
    changed += length > 0 ? mirrored.string() : text.substr(at, 1);
    at += std::max<std::size_t>(length, 1);
  }
  return changed;
}

void private_decks::redirect(program& watched) const {
  for (std::string& word : watched.command) word = redirected(word);
  for (auto& [name, value] : watched.environment) value = redirected(value);
  // Of the inherited variables, only those that name a deck are redirected. The others may name
  // files that must outlast the mirror.
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    const std::size_t equals = variable.find('=');
    const auto is_named = [&](const fs::path& deck) {
      return variable.ends_with("/" + deck.filename().string());
    };
    if (equals != std::string::npos && std::ranges::any_of(decks_, is_named))
      watched.environment.try_emplace(variable.substr(0, equals),
                                      redirected(variable.substr(equals + 1)));
  }
  watched.folder = mirror_.mirrored_folder(folder_);
  watched.environment.try_emplace("PWD", watched.folder);
}

void private_decks::finish(measured_run& run) const {
  const auto restore = [this](call_site& site) {
    for (stack_line* line : {&site.own, &site.caller}) line->file = mirror_.original_of(line->file);
    for (stack_line& line : site.stack) line.file = mirror_.original_of(line.file);
  };
  for (block_group& group : run.figures.blocks) restore(group.site);
  if (run.trace) {
    auto trace = std::make_shared<block_trace>(*run.trace);
    for (trace_site& site : trace->sites) restore(site.where);
    run.trace = std::move(trace);
  }
  if (!opens_of_written_ || was_opened(opens_of_written_)) return;
  std::error_code unknown;
  const bool has_missed_it = !run.faults.empty() && !fs::exists(decks_.front(), unknown);
  if (!has_missed_it && !was_opened(opens_of_originals_)) return;
  add_fault(run,
            fmt::format("the program did not read the {} that was written for it, in a copy of its "
                        "folder. Have it open that by a relative path, or give it the path in the "
                        "command or --env",
                        decks_.front().filename().string()));
}

}  // namespace vramledger
