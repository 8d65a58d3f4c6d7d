#include "cli/gpu_reservation.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "common/base/limits.hpp"
#include "common/support/files.hpp"
#include "common/support/json.hpp"
#include "script/devices/gpu_choice.hpp"

namespace vramledger {
namespace {

constexpr off_t queue_byte = 0;
constexpr off_t bytes_for_each_card = 1 << 16;

struct shared_card {
  std::string id;
  off_t first_byte = 0;
  std::int64_t slots = 0;
  std::vector<off_t> held;
};

std::vector<shared_card> cards_in(const std::string& file) {
  const json_node root = json_node::parse(read_file(file, limits::case_file_bytes), file);
  std::vector<shared_card> cards;
  for (const json_node& card : root.at("local").items().at(0).at("gpus").items()) {
    cards.push_back(
        {.id = card.at("id").text(),
         .first_byte = bytes_for_each_card * (1 + std::ssize(cards)),
         .slots = std::min<std::int64_t>(card.at("slots").integer(), bytes_for_each_card)});
  }
  return cards;
}

// Returns whether we have the byte. On a file system with no locks every attempt succeeds, so the
// tests just run side by side.
bool set_lock(const descriptor& file, int command, short type, off_t byte) {
  struct flock lock {
    .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1
  };
  return fcntl(file.get(), command, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

void keep_only(std::int64_t slots, shared_card& card, const descriptor& file) {
  for (; std::ssize(card.held) > slots; card.held.pop_back())
    set_lock(file, F_OFD_SETLK, F_UNLCK, card.held.back());
}

// Tries to take `slots` on each of `count` cards, and takes nothing if that fails. Sorts the cards
// with the most free slots first.
bool try_to_take(std::vector<shared_card>& cards, std::int64_t slots, int count,
                 const descriptor& file) {
  for (shared_card& card : cards) {
    for (off_t byte = card.first_byte; byte < card.first_byte + card.slots; ++byte) {
      if (set_lock(file, F_OFD_SETLK, F_WRLCK, byte)) card.held.push_back(byte);
    }
  }
  std::ranges::stable_sort(cards, std::greater{},
                           [](const shared_card& card) { return card.held.size(); });
  const bool has_room = std::ssize(cards[count - 1].held) >= slots;
  for (int index = 0; index < std::ssize(cards); ++index)
    keep_only(has_room && index < count ? slots : 0, cards[index], file);
  return has_room;
}

}  // namespace

gpu_reservation::gpu_reservation(const gpu_needs& needs) {
  if (needs.cards_file.empty() || ctest_gave_a_gpu() || !std::filesystem::exists(needs.cards_file))
    return;
  std::vector<shared_card> cards = cards_in(needs.cards_file);
  if (std::ssize(cards) < needs.cards) {
    shortage_ = fmt::format("it needs {} GPUs, and this machine has {}", needs.cards, cards.size());
    return;
  }
  const std::string lock_file = needs.cards_file + ".lock";
  locks_ = descriptor(open(lock_file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!locks_)
    throw input_error(lock_file, "cannot be opened: " + last_error(), "Check its permissions");

  // A test that needs more than a card has gets whole cards, and reports the shortage itself.
  std::ranges::stable_sort(cards, std::greater{}, &shared_card::slots);
  const std::int64_t slots = std::min(needs.slots, cards[needs.cards - 1].slots);
  // One test chooses at a time, so that small ones cannot keep a large one waiting.
  set_lock(locks_, F_OFD_SETLKW, F_WRLCK, queue_byte);
  while (!try_to_take(cards, slots, needs.cards, locks_))
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  set_lock(locks_, F_OFD_SETLK, F_UNLCK, queue_byte);

  for (int group = 0; group < needs.cards; ++group) {
    setenv(ctest_group_variable(group).c_str(),
           fmt::format("id:{},slots:{}", cards[group].id, slots).c_str(), 1);
  }
}

}  // namespace vramledger
