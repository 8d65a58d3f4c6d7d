// Random edits to a case between random commands, beside a plain account of what has been accepted.
// VRAMLEDGER_WORKFLOWS sets how many seeds run.

#include <fmt/core.h>

#include <random>

#include "common/base/posix.hpp"
#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

constexpr std::int64_t tolerance_bytes = 4000;
constexpr std::array range_names{"halo", "io", "rhs"};

struct step_array {
  std::string name;
  std::string range;
  std::int64_t bytes = 0;
  bool leaks = false;
  bool operator==(const step_array&) const = default;
};

using leaks_by_owner = std::map<std::pair<std::string, std::string>, std::int64_t>;

std::int64_t sum_of(const leaks_by_owner& leaks) {
  std::int64_t sum = 0;
  for (const auto& [owner, bytes] : leaks) sum += bytes;
  return sum;
}

struct solver_code {
  [[nodiscard]] leaks_by_owner leaks() const {
    leaks_by_owner all;
    for (const step_array& each : arrays) {
      if (each.leaks) all[{each.range, each.name}] = each.bytes;
    }
    return all;
  }

  // What it must hold at once, at least.
  [[nodiscard]] std::int64_t level_at_end() const { return state + steps * sum_of(leaks()); }
  [[nodiscard]] std::int64_t most_possible() const {
    return level_at_end() + std::ranges::max(arrays, {}, &step_array::bytes).bytes;
  }

  [[nodiscard]] json as_case() const {
    json step = json::array();
    for (const char* range : range_names) {
      json inside = json::array();
      for (const step_array& each : arrays) {
        if (each.range != range) continue;
        inside.push_back({{"op", "alloc"}, {"name", each.name}, {"bytes", each.bytes}});
        if (!each.leaks) inside.push_back({{"op", "free"}, {"name", each.name}});
      }
      step.push_back({{"op", "range"}, {"name", range}, {"do", inside}});
    }
    return {{"name", name},
            {"steps", steps},
            {"tolerance", {{"allocated", tolerance}}},
            {"setup", {{{"op", "alloc"}, {"name", "state"}, {"bytes", state}}}},
            {"step", step},
            {"teardown", {{{"op", "free"}, {"name", "state"}}}}};
  }

  bool operator==(const solver_code&) const = default;

  std::string name = "s*";
  std::int64_t steps = 40;
  std::int64_t tolerance = 0;
  std::int64_t state = 1 << 20;
  std::vector<step_array> arrays{{"a", "halo", 300}, {"b", "halo", 300}, {"c", "io", 60}};
};

// What the updates of one case have stored, and what of that someone has accepted.
struct approved_state {
  solver_code stored;
  leaks_by_owner accepted;
  std::int64_t accepted_in_all = 0;
};

class workflow : public sandbox {
 protected:
  void play(unsigned seed) {
    random_.seed(seed);
    code_ = {.tolerance = seed % 2 == 0 ? 0 : tolerance_bytes};
    code_.arrays[0].leaks = seed % 4 < 2;
    approved_.clear();
    result_of_.reset();
    expect_exit(0, "rm -rf baselines cases r.json");
    // A glob made of the solver's name would take this one too.
    write("cases/sibling.json", R"({"step": []})");
    write("cases/solver.json", code_.as_case().dump());
    paste(run_update("vramledger update", code_, ""));
    write("cases/sibling.json", R"({"step": [{"op": "overhead", "bytes": 0}], "steps": 48})");
    const std::string siblings = read("baselines/portable/sibling.json");
    for (int turn = 0; turn < 20 && !HasFailure(); ++turn) {
      for (auto edits = pick(3); edits > 0; --edits) edit();
      write("cases/solver.json", code_.as_case().dump());
      SCOPED_TRACE(fmt::format("seed {}, turn {}: {}", seed, turn, code_.as_case().dump()));
      give_a_command();
      EXPECT_EQ(read("baselines/portable/sibling.json"), siblings);
    }
  }

  std::map<std::string, int> seen_;

 private:
  std::size_t pick(std::size_t choices) { return random_() % choices; }

  void edit() {
    step_array& one = code_.arrays[pick(code_.arrays.size())];
    step_array& other = code_.arrays[pick(code_.arrays.size())];
    switch (pick(12)) {
      case 0:
      case 1: one.leaks = true; break;
      case 2: one.leaks = false; break;
      case 3: std::swap(one.leaks, other.leaks); break;  // one is mended, and another begins
      case 4: one.range = range_names[pick(range_names.size())]; break;
      case 5: one.name = fmt::format("array{}", ++renames_); break;
      case 6: code_.name = fmt::format("solver{}", ++renames_); break;
      case 7: code_.state += static_cast<std::int64_t>(pick(9000)) - 3000; break;
      case 8: code_.steps = code_.steps == 40 ? 41 : 40; break;
      default: one.bytes += 1 + static_cast<std::int64_t>(pick(90));
    }
  }

  void give_a_command() {
    const std::string only_solver = " --filter='" + code_.name + "'";
    switch (pick(8)) {
      case 0: run_update("vramledger update" + only_solver, code_, ""); break;
      case 1: prune("vramledger update --prune" + only_solver); break;
      case 2:
        if (result_of_)
          run_update("vramledger update --from r.json --filter='" + result_of_->name + "'",
                     *result_of_, "");
        break;
      case 3:
        run(" --json r.json");
        result_of_ = code_;
        break;
      case 4:
        paste(run(" --json r.json"));
        result_of_ = code_;
        break;
      case 5: paste(run(only_solver)); break;
      case 6: creep("vramledger update" + only_solver); break;
      default: paste(run_update("vramledger update cases/solver.json", code_, ""));
    }
  }

  // A leak that grows by less than the tolerance between one update and the next.
  void creep(const std::string& update) {
    const auto leaking = std::ranges::find(code_.arrays, true, &step_array::leaks);
    for (int round = 0; round < 4 && leaking != code_.arrays.end(); ++round) {
      leaking->bytes += 70;
      write("cases/solver.json", code_.as_case().dump());
      if (!advised_in(run_update(update, code_, "")).empty()) return;
    }
  }

  // Returns the solver's part of the report.
  std::string run(const std::string& flags) {
    const outcome ran = shell("vramledger run" + flags);
    const std::string report = ran.out.substr(ran.out.find("  " + code_.name + "  ") - 4);
    const auto known = approved_.find(code_.name);
    const bool is_unchanged = known != approved_.end() && known->second.stored == code_;
    if (!report.starts_with("PASS")) {
      EXPECT_FALSE(is_unchanged) << report;
      ++seen_["failure"];
      return report;
    }
    ++seen_[is_unchanged ? "pass of unchanged code" : "pass of changed code"];
    EXPECT_NE(known, approved_.end());
    if (known == approved_.end()) return report;
    expect_accepted(code_, known->second);
    EXPECT_LE(code_.level_at_end(), known->second.stored.most_possible() + code_.tolerance);
    return report;
  }

  // Each command is refused once more at most, when the report could not show the debt.
  void paste(std::string report) {
    for (int pastes = 0; !advised_in(report).empty(); ++pastes) {
      ASSERT_LT(pastes, 2) << report;
      report = run_update(advised_in(report), code_, report);
      if (advised_in(report).empty()) run(" cases/solver.json");
    }
  }

  void prune(const std::string& command) {
    const auto before = snapshot("baselines");
    const std::string report = run_update(command, code_, "");
    if (!approved_.contains(code_.name)) {
      EXPECT_EQ(snapshot("baselines"), before) << report;
      return;
    }
    seen_["pruned"] += static_cast<int>(
        std::erase_if(approved_, [&](const auto& each) { return each.first != code_.name; }));
    EXPECT_EQ(snapshot("baselines").size(), 4U) << report;
  }

  // `shown` is the report that the command comes from.
  std::string run_update(const std::string& command, const solver_code& code,
                         const std::string& shown) {
    const outcome ran = shell(command);
    if (ran.code != 0) {
      EXPECT_EQ(ran.code, 1) << command << ran.all;
      ++seen_["refusal"];
      return ran.all;
    }
    approved_state& state = approved_[code.name];
    const bool accepts = command.find("--accept-debt") != std::string::npos;
    ++seen_[accepts ? "acceptance" : "plain update"];
    leaks_by_owner accepted;
    for (const auto& [owner, bytes] : code.leaks()) {
      const bool is_named = command.find(":step/" + owner.first) != std::string::npos;
      if (is_named) {
        EXPECT_THAT(shown, HasSubstr("step/" + owner.first + "   ")) << command;
      }
      accepted[owner] = is_named ? bytes : std::min(bytes, state.accepted[owner]);
    }
    const std::int64_t in_all = sum_of(code.leaks());
    state = {code, accepted, accepts ? in_all : std::min(in_all, state.accepted_in_all)};
    SCOPED_TRACE(command + "\n" + ran.all);
    expect_accepted(code, state);
    return ran.all;
  }

  // A tolerance is for the rise over two windows, of 10 steps each.
  static void expect_accepted(const solver_code& code, approved_state state) {
    const std::int64_t allowed = code.tolerance / 20;
    EXPECT_LE(sum_of(code.leaks()), state.accepted_in_all + allowed);
    if (allowed > 0) return;
    for (const auto& [owner, bytes] : code.leaks())
      EXPECT_LE(bytes, state.accepted[owner]) << owner.second;
  }

  std::mt19937 random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  solver_code code_;
  std::map<std::string, approved_state> approved_;
  std::optional<solver_code> result_of_;
  int renames_ = 0;
};

TEST_F(workflow, never_gets_worse_unaccepted_and_never_fails_unchanged_code) {
  const int seeds =
      std::max(10, std::atoi(std::string(environment("VRAMLEDGER_WORKFLOWS")).c_str()));
  for (int seed = 0; seed < seeds && !HasFailure(); ++seed) play(seed);
  for (const char* kind : {"failure", "pass of unchanged code", "pass of changed code", "refusal",
                           "acceptance", "plain update", "pruned"})
    EXPECT_GT(seen_[kind], 0) << kind;
}

}  // namespace
}  // namespace vramledger::test
