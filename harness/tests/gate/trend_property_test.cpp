// Random programs of several loops: none of them leaks until a free is taken out.
#include <deque>
#include <random>

#include "support/simulated_program.hpp"

namespace vramledger::test {
namespace {

// What a line does with its block in each turn of its loop.
enum class habit : std::uint8_t {
  temporary,
  several,
  carried,
  resized,
  regrown,
  evicts,
  fills,
  flushed
};

struct drawn_line {
  std::string name;
  habit does = habit::temporary;
  std::int64_t bytes = 0;
  int bound = 0;  // of a cache, or how many it takes at once
};

struct drawn_loop {
  std::vector<std::string> kernels;
  std::vector<drawn_line> lines;
};

struct drawn_phase {
  int arrays = 0;  // that a set-up loop makes before it
  int turns = 0;
  bool has_optimizer = false;
  drawn_loop main;
  drawn_loop nested;  // runs a varying number of times in each turn
  drawn_loop rare;
  int rare_period = 0;
};

// What may differ between two runs of a program.
struct run_of_program {
  double length = 1;
  unsigned noise = 0;
  std::string leaking_line;
  std::int64_t leak_factor = 1;
};

class drawn_program {
 public:
  explicit drawn_program(unsigned seed) : random_(seed) {
    for (int phases = between(1, 4); phases > 0; --phases) phases_.push_back(draw_phase());
    frees_at_exit_ = between(0, 1) == 0;
  }

  [[nodiscard]] simulated_code code(const run_of_program& variant = {}) const {
    return [this, variant](simulated_gpu& gpu) { player(*this, variant, gpu).play(); };
  }

  // Those whose free can be taken out.
  [[nodiscard]] std::vector<std::string> lines(std::size_t from_phase = 0) const {
    std::vector<std::string> names;
    for (const drawn_phase& phase : std::span(phases_).subspan(from_phase)) {
      for (const drawn_loop* loop : {&phase.main, &phase.nested, &phase.rare}) {
        for (const drawn_line& line : loop->lines) names.push_back(line.name);
      }
    }
    return names;
  }
  [[nodiscard]] std::vector<std::string> lines_of_last_phase() const {
    return lines(phases_.size() - 1);
  }

  // One of each loop.
  [[nodiscard]] std::vector<std::string> kernels() const {
    std::vector<std::string> names;
    for (const drawn_phase& phase : phases_) {
      if (phase.arrays > 0) names.push_back("fill_" + phase.main.kernels[0]);
      for (const drawn_loop* loop : {&phase.main, &phase.nested, &phase.rare}) {
        if (!loop->kernels.empty()) names.push_back(loop->kernels[0]);
      }
    }
    return names;
  }

 private:
  class player {
   public:
    player(const drawn_program& drawn, run_of_program variant, simulated_gpu& gpu)
        : drawn_(drawn), variant_(std::move(variant)), gpu_(gpu), noise_(variant_.noise) {}

    void play() {
      gpu_.free(gpu_.alloc("mesh", 64 * gib));  // so that no leak shows in the peak
      for (const drawn_phase& phase : drawn_.phases_) play(phase);
      if (drawn_.frees_at_exit_) gpu_.free(lost_);
      gpu_.free(arrays_);
    }

   private:
    void play(const drawn_phase& phase) {
      for (int array = 0; array < phase.arrays; ++array) {
        arrays_.push_back(gpu_.alloc("array_" + phase.main.kernels[0], mib));
        gpu_.launch("fill_" + phase.main.kernels[0]);
      }
      for (int turn = 0; turn < static_cast<int>(phase.turns * variant_.length); ++turn) {
        play(phase.main, [&] {
          for (auto times = 2 + noise_() % 6; times > 0; --times) play(phase.nested, [] {});
          if (phase.rare_period > 0 && turn % phase.rare_period == 1) play(phase.rare, [] {});
        });
        if (phase.has_optimizer) gpu_.step_optimizer();
      }
      for (auto& [name, state] : std::exchange(states_, {})) {
        for (const std::uint64_t block : state.held) release(name, block);
      }
    }

    void play(const drawn_loop& loop, const std::function<void()>& middle) {
      if (loop.kernels.empty()) return;
      for (const drawn_line& line : loop.lines) take(line, loop.kernels[0]);
      gpu_.launch(loop.kernels[0]);
      middle();
      for (const std::string& kernel : std::span(loop.kernels).subspan(1)) gpu_.launch(kernel);
      for (const drawn_line& line : loop.lines) give_back(line);
    }

    void take(const drawn_line& line, const std::string& kernel) {
      auto& [held, turn] = states_[line.name];
      const bool leaks = line.name == variant_.leaking_line;
      const bool grows = !leaks && (line.does == habit::resized || line.does == habit::regrown);
      const std::int64_t bytes =
          line.bytes * (leaks ? variant_.leak_factor : 1) + (grows ? 64 * kib * turn : 0);
      ++turn;
      if (line.does == habit::regrown) keep_at_most(line, 0);
      if (line.does == habit::fills && turn > line.bound && !leaks) return;
      held.push_back(gpu_.alloc(line.name, bytes));
      for (int more = 1; line.does == habit::several && more < line.bound; ++more) {
        gpu_.launch("layer_" + kernel);
        held.push_back(gpu_.alloc(line.name, bytes));
      }
    }

    void give_back(const drawn_line& line) {
      switch (line.does) {
        case habit::temporary:
        case habit::several: return keep_at_most(line, 0);
        case habit::carried:
        case habit::resized:
        case habit::regrown: return keep_at_most(line, 1);
        case habit::evicts: return keep_at_most(line, line.bound);
        case habit::fills: return;
        case habit::flushed:
          if (std::ssize(states_[line.name].held) == line.bound) keep_at_most(line, 0);
      }
    }

    void keep_at_most(const drawn_line& line, int blocks) {
      for (auto& held = states_[line.name].held; std::ssize(held) > blocks; held.pop_front())
        release(line.name, held.front());
    }

    void release(const std::string& line, std::uint64_t block) {
      line == variant_.leaking_line ? lost_.push_back(block) : gpu_.free(block);
    }

    struct line_state {
      std::deque<std::uint64_t> held;
      int turn = 0;
    };

    const drawn_program& drawn_;
    run_of_program variant_;
    simulated_gpu& gpu_;
    std::mt19937 noise_;
    std::map<std::string, line_state> states_;
    std::vector<std::uint64_t> arrays_;
    std::vector<std::uint64_t> lost_;
  };

  int between(int least, int most) {
    return least + static_cast<int>(random_() % (most - least + 1));
  }

  drawn_loop draw_loop(int most_lines, int habits, int most_bound) {
    drawn_loop loop;
    for (int count = between(1, 4); count > 0; --count)
      loop.kernels.push_back("k" + lettered(++names_));
    for (int count = between(1, most_lines); count > 0; --count) {
      loop.lines.push_back({"line_" + lettered(++names_),
                            static_cast<habit>(between(0, habits - 1)),
                            std::int64_t{256} << between(0, 14), between(2, most_bound)});
    }
    return loop;
  }

  drawn_phase draw_phase() {
    drawn_phase phase{.turns = between(30, 160),
                      .has_optimizer = phases_.empty() && between(0, 3) == 0};
    phase.main = draw_loop(3, 8, std::min(phase.turns / 3, 20));
    if (between(0, 2) == 0) phase.arrays = between(4, 40);
    if (between(0, 2) == 0) phase.nested = draw_loop(1, 3, 4);
    if (between(0, 2) == 0) {
      phase.rare_period = between(3, phase.turns / 5);
      phase.rare = draw_loop(1, 3, 3);
    }
    return phase;
  }

  std::mt19937 random_;
  int names_ = 0;
  std::vector<drawn_phase> phases_;
  bool frees_at_exit_ = false;
};

using testing::ElementsAre;
using testing::IsEmpty;

class drawn_programs : public testing::Test {
 protected:
  static void for_each_program(
      std::set<unsigned> seeds,
      const std::function<void(const drawn_program&, simulated_project&)>& test) {
    for (const unsigned seed : seeds_to_try(12, std::move(seeds))) {
      SCOPED_TRACE(seed);
      const drawn_program drawn(seed);
      simulated_project project;
      EXPECT_THAT(project.update(drawn.code()), IsEmpty());
      if (project.check(drawn.code()) == "pass") {
        test(drawn, project);
      } else {
        ADD_FAILURE() << project.check(drawn.code());
      }
    }
  }
};

TEST_F(drawn_programs, pass_with_other_counts) {
  // In this one, the step ranks below two other loops for most of the run.
  for_each_program({253}, [](const drawn_program& drawn, simulated_project& project) {
    unsigned noise = 0;
    for (const double length : {1.0, 0.75, 0.925, 1.075, 3.0})
      EXPECT_EQ(project.check(drawn.code({length, ++noise})), "pass") << length;
  });
}

TEST_F(drawn_programs, fail_at_any_line_that_piles_up) {
  for_each_program({}, [](const drawn_program& drawn, simulated_project& project) {
    for (const std::string& line : drawn.lines())
      EXPECT_EQ(project.check(drawn.code({1.075, 1, line})), "growth " + line);
  });
}

TEST_F(drawn_programs, get_the_same_verdict_whichever_loop_is_the_step) {
  // In these, the baseline's step comes early or ranks low, and so has few cuts.
  for_each_program({131, 366, 404}, [](const drawn_program& drawn, simulated_project& project) {
    const std::vector<std::string> lines = drawn.lines();
    std::size_t turn = 0;
    for (const std::string& kernel : drawn.kernels()) {
      SCOPED_TRACE(kernel);
      const program forced = with_step_kernel(kernel);
      const std::string& line = lines[turn++ % lines.size()];
      EXPECT_EQ(project.check(drawn.code({.leaking_line = line}), forced), "growth " + line);
      EXPECT_EQ(project.check(drawn.code(), forced), "pass");
      for (const simulated_code& code : {drawn.code(), drawn.code({.leaking_line = line})}) {
        const auto leaks_by = [&](const program& flags) {
          return raised_in(judged(simulated_project().run(code, flags)));
        };
        EXPECT_EQ(leaks_by(forced), leaks_by({}));
      }
    }
  });
}

TEST_F(drawn_programs, are_refused_for_a_leak_in_their_last_loop_whose_debt_then_scales) {
  for_each_program({}, [](const drawn_program& drawn, simulated_project&) {
    const std::vector<std::string> lines = drawn.lines_of_last_phase();
    for (const std::string& line : std::set{lines.front(), lines.back()}) {
      SCOPED_TRACE(line);
      simulated_project project;
      EXPECT_THAT(project.update(drawn.code({.leaking_line = line})), ElementsAre(line));
      ASSERT_THAT(project.update(drawn.code({.leaking_line = line}), true), IsEmpty());
      for (const double length : {0.925, 1.075, 3.0})
        EXPECT_EQ(project.check(drawn.code({length, 1, line})), "pass") << length;
      EXPECT_EQ(project.check(drawn.code({0.75, 1, line, 2})), "growth " + line);
    }
  });
}

}  // namespace
}  // namespace vramledger::test
