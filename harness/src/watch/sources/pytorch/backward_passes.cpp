// PyTorch runs a backward pass on a thread of its own, which has no Python frames. But backward()
// first makes a gradient, the seed, on the caller's thread, and the seed lives just as long as the
// pass. So the stack of the live seed is the caller's.

#include "watch/sources/pytorch/backward_passes.hpp"

#include <sys/prctl.h>

#include <algorithm>

namespace vramledger {
namespace {

class backward_passes final : public worker_threads {
 public:
  bool includes_calling_thread() override {
    std::array<char, 16> name{};
    prctl(PR_GET_NAME, name.data());
    return std::string_view(name.data()).starts_with("pt_autograd");
  }

  [[nodiscard]] named_frame separator() const override { return {backward_pass_frame}; }

  void note_start(const events::acquire& taken, stored_stack stack,
                  const liveness_test& is_live) override {
    forget_freed_seeds(is_live);
    if (seeds_.size() < most_seeds)
      seeds_.push_back({.key = taken.key, .acquired_at = taken.at, .stack = stack});
  }

  // With seeds from several lines, we cannot tell whose pass is running.
  stored_stack caller(const liveness_test& is_live) override {
    forget_freed_seeds(is_live);
    const auto is_like_first = [this](const seed& each) {
      return each.stack.stack == seeds_.front().stack.stack;
    };
    const bool is_sure = !seeds_.empty() && std::ranges::all_of(seeds_, is_like_first);
    return is_sure ? seeds_.front().stack : stored_stack{};
  }

 private:
  struct seed {
    block_key key;
    call_time acquired_at = 0;
    stored_stack stack;
  };

  // A program that keeps its seeds must not make this list grow for ever.
  static constexpr std::size_t most_seeds = 16;

  void forget_freed_seeds(const liveness_test& is_live) {
    std::erase_if(seeds_, [&](const seed& each) { return !is_live(each.key, each.acquired_at); });
  }

  std::vector<seed> seeds_;
};

}  // namespace

std::unique_ptr<worker_threads> follow_backward_passes() {
  return std::make_unique<backward_passes>();
}

}  // namespace vramledger
