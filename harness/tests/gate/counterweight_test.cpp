// No allowance without its counterweight: the noise that it is for passes, and a new array just
// above the printed margin fails.
#include <random>

#include "measure/merged_runs.hpp"
#include "support/simulated_program.hpp"

namespace vramledger::test {
namespace {

enum class planted : std::uint8_t { nowhere, in_the_setup, at_the_steps_peak, later_and_kept };

struct noisy_run {
  unsigned draw = 0;
  planted where = planted::nowhere;
  std::int64_t bytes = 0;
};

// A training loop of drawn sizes, with some kinds of noise.
class noisy_program {
 public:
  noisy_program(unsigned seed, std::set<reason> noises) : seed_(seed), noises_(std::move(noises)) {}

  [[nodiscard]] simulated_code code(noisy_run variant) const {
    return [this, variant](simulated_gpu& gpu) { player(*this, variant, gpu).play(); };
  }

  [[nodiscard]] measured_run first_runs(const simulated_project& project) const {
    if (!noises_.contains(reason::spread)) return project.run(code({}));
    return merge_runs(
               {{project.run(code({0}))}, {project.run(code({100}))}, {project.run(code({102}))}})
        .at(0);
  }

 private:
  enum class moment : std::uint8_t { setup, forward, backward };

  class player {
   public:
    player(const noisy_program& drawn, noisy_run variant, simulated_gpu& gpu)
        : noises_(drawn.noises_),
          variant_(variant),
          gpu_(gpu),
          shape_(drawn.seed_),
          noise_(drawn.seed_ * 1000 + variant.draw) {}

    void play() {
      const bool has_optimizer = between(shape_, 0, 1) == 0;
      const std::int64_t hidden = between(shape_, 4, 64) * mib;
      if (noises_.contains(reason::tolerance)) make(reason::tolerance, moment::setup);
      gpu_.alloc_in_pool("weights", 2 * gib, block_role::pool);
      for (auto layer = between(shape_, 2, 6); layer > 0; --layer) {
        gpu_.alloc_in_pool("weights", between(shape_, 16, 128) * mib);
        gpu_.alloc_in_pool("state", between(shape_, 16, 128) * mib);
      }
      plant(planted::in_the_setup);
      make_all(moment::setup);
      for (step_ = 0; step_ < steps_; ++step_) {
        if (step_ == steps_ / 2) plant(planted::later_and_kept);
        temporaries_.push_back(gpu_.alloc_in_pool("hidden", hidden));
        if (const std::uint64_t block = plant(planted::at_the_steps_peak))
          temporaries_.push_back(block);
        make_all(moment::forward);
        gpu_.launch("forward");
        gpu_.launch("backward");
        gpu_.free(temporaries_);
        make_all(moment::backward);
        gpu_.launch("update");
        if (has_optimizer) gpu_.step_optimizer();
      }
    }

   private:
    static std::int64_t between(std::mt19937& random, std::int64_t least, std::int64_t most) {
      return least + static_cast<std::int64_t>(random() % (most - least + 1));
    }

    std::uint64_t plant(planted here) {
      return variant_.where == here ? gpu_.alloc_in_pool("planted", variant_.bytes) : 0;
    }

    void make_all(moment now) {
      for (const reason kind : noises_) {
        if (kind != reason::tolerance) make(kind, now);
      }
    }

    void temporary(const std::string& line, std::int64_t bytes) {
      temporaries_.push_back(gpu_.alloc_in_pool(line, bytes));
    }

    void replace(std::uint64_t& block, const std::string& line, std::int64_t bytes) {
      gpu_.free(std::exchange(block, gpu_.alloc_in_pool(line, bytes)));
    }

    // It has no default, so a new reason does not compile until it has its noise.
    void make(reason kind, moment now) {
      const bool sets_up = now == moment::setup;
      const bool is_forward = now == moment::forward;
      std::int64_t& own = state_[kind];
      switch (kind) {
        case reason::timing:
          if (sets_up) own = between(noise_, 1, 8) * 512;
          if (is_forward) temporary("arguments", own);
          return;
        case reason::lag:
          if (is_forward) waiting_.push_back(gpu_.alloc_in_pool("sent", 512 * kib));
          if (now != moment::backward || --own > 0) return;
          gpu_.free(waiting_);
          own = between(noise_, 1, 4) + between(noise_, 0, 4);
          return;
        case reason::input:
          if (!is_forward) return;
          own = between(noise_, 200, 512);
          replace(batch_, "batch", own * 16 * kib);
          return temporary("attention", own * 256 * kib);
        case reason::overlap:
          if (sets_up) own = variant_.draw % 100 == 0 ? 2 : between(noise_, 3, 4);
          if (!is_forward) return;
          for (auto at_once = step_ % 5 == 0 ? own : 1; at_once > 0; --at_once)
            gpu_.on_thread(static_cast<int>((step_ + at_once) % 4),
                           [&] { temporary("request", 8 * mib); });
          return;
        case reason::rounding:
          // What came before differs, and with it the blocks that the pool has free.
          if (sets_up) gpu_.free(gpu_.alloc_in_pool("compile", mib, block_role::cache));
          if (sets_up) own = between(noise_, 0, 2048) * 512;
          for (int block = 0; is_forward && block < 3; ++block) temporary("layer", 6 * mib + own);
          return;
        case reason::tuning:
          if (sets_up)
            gpu_.free(
                gpu_.alloc_in_pool("tune", between(noise_, 1, 1024) * mib, block_role::cache));
          return;
        case reason::padding:
          if (sets_up) own = (noise_() + variant_.draw) % 2;
          gpu_.facts().paddings[0] = {.bytes = 24 * mib,
                                      .is_padded = static_cast<std::uint8_t>(own)};
          gpu_.facts().paddings[0].name.set("2047x2048 by 2048x1024");
          if (is_forward) temporary("product", (8 + 24 * own) * mib);
          return;
        case reason::idle:
          if (sets_up)
            gpu_.alloc_in_pool("hidden", between(noise_, 1, 200) * 2 * mib, block_role::pool);
          return;
        case reason::rate:
          if (sets_up) steps_ = between(noise_, 50, 90);
          if (is_forward) replace(cache_, "cache", 4 * mib + step_ * 128 * kib);
          return;
        case reason::step_count:
          if (sets_up) steps_ = variant_.draw % 100 == 0 ? 48 : between(noise_, 44, 90);
          if (is_forward && step_ == 40) gpu_.alloc_in_pool("workspace", 512 * kib);
          return;
        case reason::spread:
          if (is_forward) temporary("scratch", (8 + variant_.draw % 3 * 8) * mib);
          return;
        case reason::tolerance:
          gpu_.emit(events::bare_context{0, 500 * mib});
          gpu_.emit(events::reading{.bytes = between(noise_, 1, 3) * 2 * mib});
          return;
      }
    }

    const std::set<reason>& noises_;
    noisy_run variant_;
    simulated_gpu& gpu_;
    std::mt19937 shape_;
    std::mt19937 noise_;
    std::int64_t steps_ = 60;
    std::int64_t step_ = 0;
    std::map<reason, std::int64_t> state_;
    std::vector<std::uint64_t> temporaries_;
    std::vector<std::uint64_t> waiting_;
    std::uint64_t batch_ = 0;
    std::uint64_t cache_ = 0;
  };

  unsigned seed_;
  std::set<reason> noises_;
};

class counterweight : public testing::Test {
 protected:
  static std::set<reason> all_reasons() {
    std::set<reason> all;
    for (const std::string_view name : names_of(reason{})) all.insert(*named<reason>(name));
    return all;
  }

  // Returns the reasons whose allowances the noise has used.
  static std::set<reason> try_out(unsigned seed, const std::set<reason>& noises) {
    std::string names;
    for (const reason each : noises) names += fmt::format(" {}", name_of(each));
    SCOPED_TRACE(fmt::format("seed {}:{}", seed, names));
    const noisy_program drawn(seed, noises);
    simulated_project project;
    EXPECT_THAT(project.update(drawn.first_runs(project)), testing::IsEmpty());
    std::set<reason> used;
    for (const unsigned draw : {1, 2}) {
      const judgement clean = project.judge(drawn.code({draw}));
      if (clean.outcome != verdict::pass) {
        ADD_FAILURE() << "draw " << draw << ": " << project.check(drawn.code({draw})) << ", "
                      << clean.findings.at(0).message;
        continue;
      }
      for (const stated_allowance& each : clean.allowances) {
        if (each.used > 0) used.insert(each.given.why);
      }
      const margin printed = clean.to_fail.value();
      EXPECT_LT(printed.anywhere, printed.peak / 100) << "draw " << draw;
      for (const planted where :
           {planted::in_the_setup, planted::at_the_steps_peak, planted::later_and_kept}) {
        EXPECT_THAT(
            project.check(drawn.code({draw, where, static_cast<std::int64_t>(printed.anywhere)})),
            testing::EndsWith(" planted"))
            << "draw " << draw << ", place " << static_cast<int>(where) << ", margin "
            << printed.anywhere;
      }
    }
    return used;
  }
};

TEST_F(counterweight, each_noise_alone_passes_by_its_allowance_and_hides_no_new_array) {
  for (const reason kind : all_reasons()) {
    std::set<reason> used;
    for (const unsigned seed : seeds_to_try(6)) used.merge(try_out(seed, {kind}));
    EXPECT_TRUE(used.contains(kind))
        << name_of(kind) << " was never needed, so its noise tests nothing";
  }
}

TEST_F(counterweight, noises_together_pass_and_hide_no_new_array) {
  // These draw rare meetings: of padding and timing, of spread and another peak, and of lag and
  // rate.
  for (const unsigned seed : seeds_to_try(24, {285, 344, 370, 782})) {
    std::set<reason> noises = all_reasons();
    std::mt19937 random(seed);
    if (seed % 4 != 0) std::erase_if(noises, [&](reason) { return random() % 2 == 0; });
    try_out(seed, noises);
  }
}

TEST_F(counterweight, threads_may_overlap_more_but_none_may_hold_more) {
  struct workers {
    int at_once = 2;
    int blocks = 2;
    std::int64_t bytes = 8 * mib;
    int threads = 4;
  };
  const auto code = [](workers given) {
    return [given](simulated_gpu& gpu) {
      for (int step = 0; step < 40; ++step) {
        std::vector<std::uint64_t> live;
        for (int each = 0; each < given.at_once * given.blocks; ++each) {
          gpu.on_thread((step + each / given.blocks) % given.threads,
                        [&] { live.push_back(gpu.alloc("tile", given.bytes)); });
        }
        gpu.launch("solve");
        gpu.free(live);
      }
    };
  };
  simulated_project project;
  project.update(code({}));
  EXPECT_EQ(project.check(code({.at_once = 4})), "pass");
  EXPECT_EQ(project.check(code({.at_once = 1})), "pass");
  for (const workers worse :
       {workers{.blocks = 3}, {.bytes = 9 * mib + kib}, {.at_once = 5, .threads = 5}})
    EXPECT_THAT(project.check(code(worse)), testing::EndsWith(" tile"));
}

TEST_F(counterweight, the_note_on_idle_memory_says_what_that_is) {
  const noisy_program drawn(1, {reason::idle});
  simulated_project project;
  project.update(drawn.first_runs(project));
  std::vector<std::string> notes;
  for (const unsigned draw : {1, 2, 3, 4})
    std::ranges::copy(project.judge(drawn.code({draw})).notes, std::back_inserter(notes));
  EXPECT_THAT(notes, testing::Contains(HasSubstr(", for memory that a pool keeps for reuse")));
}

TEST_F(counterweight, each_reason_has_its_row_in_the_manual) {
  const std::string manual = contents_of(source_folder / "docs/allowances.md");
  for (const std::string_view name : names_of(reason{}))
    EXPECT_THAT(manual, HasSubstr(fmt::format("\n| `{}` |", name)));
}

}  // namespace
}  // namespace vramledger::test
