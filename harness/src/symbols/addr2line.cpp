#include "symbols/addr2line.hpp"

#include <sys/socket.h>

#include <array>
#include <charconv>
#include <cinttypes>
#include <cstdio>

#include "symbols/unseen_process.hpp"

namespace vramledger {
namespace {

// An answer has no end of its own, so each question is followed by one about this address.
constexpr const char* nowhere = "0xffffffffffffffff";

// `place` is "FILE:LINE", perhaps with a remark in brackets. What is not known is "??", or 0.
source_frame frame_from(const std::string& symbol, const std::string& place) {
  source_frame frame;
  if (symbol != "??") frame.set_symbol(symbol);
  const std::size_t colon = std::min(place.rfind(':'), place.size() - 1);
  std::from_chars(place.data() + colon + 1, place.data() + place.size(), frame.line);
  if (frame.line > 0) frame.file = place.substr(0, colon);
  return frame;
}

}  // namespace

addr2line::addr2line(const std::string& module_path)
    : socket_(start_unseen(
          {"addr2line", "--addresses", "--functions", "--inlines", "--exe=" + module_path})) {
  const timeval patience{.tv_sec = 60};
  if (socket_) setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
}

std::optional<std::string> addr2line::next_line() {
  while (unread_.find('\n') == std::string::npos) {
    std::array<char, 4096> chunk;
    const ssize_t count = recv(socket_.get(), chunk.data(), chunk.size(), 0);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return std::nullopt;
    unread_.append(chunk.data(), static_cast<std::size_t>(count));
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

std::vector<source_frame> addr2line::give_up() {
  socket_ = descriptor();
  return {};
}

std::vector<source_frame> addr2line::frames_at(std::uint64_t address) {
  if (!answers()) return {};
  std::array<char, 48> question{};
  const int length =
      std::snprintf(question.data(), question.size(), "0x%" PRIx64 "\n%s\n", address, nowhere);
  if (send(socket_.get(), question.data(), length, MSG_NOSIGNAL) != length) return give_up();

  // Each address comes back, and then two lines for each function at it.
  std::vector<source_frame> frames;
  std::optional<std::string> line = next_line();
  while (line && (line = next_line()) && *line != nowhere) {
    const std::optional<std::string> place = next_line();
    if (!place) return give_up();
    frames.push_back(frame_from(*line, *place));
  }
  if (!line || !next_line() || !next_line()) return give_up();
  // Without a line, its name is only that of the nearest symbol.
  if (!frames.empty() && frames.front().line == 0) frames.clear();
  return frames;
}

}  // namespace vramledger
