#include "watch/sources/python/looks.hpp"

#include <pthread.h>

#include <atomic>

#include "common/contract/watch_settings.hpp"
#include "common/known/python.hpp"
#include "watch/sources/python/pending_call.hpp"
#include "watch/sources/python/python_frames.hpp"

namespace vramledger {
namespace {

std::atomic<void*> look_function{nullptr};
std::atomic<bool> takes_looks{false};  // false in a forked child too

class look_source final : public polled_source {
 public:
  explicit look_source(cpython python) : look_(std::move(python), look_function) {}

  void look_soon() override {
    if (look_function != nullptr && look_.python().is_initialized() != 0) look_.ask();
  }

 private:
  pending_call look_;
};

template <class Action>
void if_taking_looks(Action action) noexcept {
  if (takes_looks) with_intake(action);
}

}  // namespace

void follow_looks(intake& in, const cpython& python) {
  if (pthread_atfork(nullptr, nullptr, [] { takes_looks = false; }) != 0 || !in.ask_for_looks())
    return;
  in.adopt(std::make_unique<look_source>(python));
  takes_looks = true;
}

}  // namespace vramledger

using namespace vramledger;

void vramledger_python_look_with(void* callable) {
  look_function = callable;
}

void vramledger_python_modules_run_in(void* code) {
  code_of_module_calls = static_cast<const char*>(code);
}

int vramledger_python_is_under_exec() {
  return is_under_exec() ? 1 : 0;
}

int vramledger_python_is_users_file(const char* file) {
  try {
    return kind_of_python_file(file) == python_file_kind::users &&
           !own_hooks_code.matches(file, "");
  } catch (const std::exception&) {
    return 0;
  }
}

std::uint64_t vramledger_python_climbs() {
  std::uint64_t climbs = 0;
  if_taking_looks([&](intake& in) { climbs = in.climbs(); });
  return climbs;
}

int vramledger_python_wants_new_models() {
  bool wants = false;
  if_taking_looks([&](intake& in) { wants = in.take_wish_for_new_models(); });
  return wants ? 1 : 0;
}

void vramledger_python_tensors(const std::uint64_t* rows, std::int64_t count) {
  if_taking_looks([&](intake& in) {
    for (const std::uint64_t* row = rows; row != rows + 3 * count; row += 3) {
      if (const std::optional<block_key> key = in.block_at(row[0]))
        in.emit(events::tensor{*key, static_cast<tensor_role>(row[1]), row[2]});
    }
  });
}

void vramledger_python_module_name(std::uint64_t module, const char* name) {
  if_taking_looks([&](intake& in) { in.emit(events::module_name{module, name}); });
}

std::int64_t vramledger_python_take_piles(int is_ending, const std::uint64_t** rows) {
  std::int64_t count = 0;
  if_taking_looks([&](intake& in) {
    static auto& words = *new std::vector<std::uint64_t>;  // it must outlast the exit handlers
    words.clear();
    for (const piled_block& each : in.take_piles(is_ending != 0)) {
      words.insert(words.end(),
                   {each.pile, each.is_old, each.address, static_cast<std::uint64_t>(each.bytes)});
    }
    *rows = words.data();
    count = std::ssize(words) / 4;
  });
  return count;
}

void vramledger_python_keeper(std::uint32_t pile, const char* path, int how,
                              std::int64_t view_bytes, std::int64_t viewed_bytes,
                              std::int64_t bytes_in_use) {
  if_taking_looks([&](intake& in) {
    in.emit(events::keeper{.pile = pile,
                           .path = path,
                           .view_bytes = view_bytes,
                           .viewed_bytes = viewed_bytes,
                           .how = static_cast<keeping>(how),
                           .bytes_in_use = bytes_in_use});
  });
}
