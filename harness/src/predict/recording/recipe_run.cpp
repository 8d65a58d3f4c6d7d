#include "predict/recording/recipe_run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/known/pools.hpp"
#include "common/support/files.hpp"
#include "common/support/text.hpp"
#include "predict/recording/private_decks.hpp"
#include "script/language/recipe_reader.hpp"

namespace vramledger {
namespace {

std::vector<std::string> last_lines_of(const std::filesystem::path& file) {
  constexpr std::size_t most_bytes = 1000;
  constexpr std::size_t most_lines = 5;
  std::string tail;
  if (!exists(file)) return {};
  read_in_chunks(file, [&](std::string_view chunk) {
    tail += chunk;
    tail.erase(0, tail.size() - std::min(tail.size(), most_bytes));
  });
  std::vector<std::string> lines = split(tail, '\n');
  std::erase(lines, "");
  return {lines.end() - static_cast<std::ptrdiff_t>(std::min(lines.size(), most_lines)),
          lines.end()};
}

void ask_pools_for_exact_sizes(program& watched) {
  const auto is_set = [&](const char* name) {
    return watched.environment.contains(name) || !environment(name).empty();
  };
  for (const known_pool& pool : known_pools) {
    const pool_variable& variable = pool.exact_sizes;
    if (variable.value != nullptr && std::ranges::none_of(variable.names, is_set))
      watched.environment[variable.names.front()] = variable.value;
  }
}

// Read from the trace, since a pool's memory may be the same on every rank.
std::int64_t peak_on_device(const measured_run& run) {
  std::int64_t level = 0;
  std::int64_t peak = 0;
  for (const trace_event& change :
       run.trace ? std::span(run.trace->events) : std::span<const trace_event>()) {
    if (run.trace->sites[change.site].kind != memory_kind::pinned)
      peak = std::max(peak, level += change.bytes);
  }
  return peak;
}

}  // namespace

recipe_outcome run_recipe(const recipe& made_by, const param_values& size,
                          const watched_devices& devices, bool shows_output,
                          const std::optional<step_kernel>& kernel) {
  const temporary_folder scratch;
  case_spec spec{
      .name = "recording", .timeout_seconds = made_by.timeout_seconds, .watched = made_by.watched};
  program& watched = *spec.watched;
  for (std::string& word : watched.command) word = with_values(word, size);
  for (auto& [name, value] : watched.environment) value = with_values(value, size);
  watched.folder = with_values(watched.folder, size);
  watched.is_traced = true;
  ask_pools_for_exact_sizes(watched);
  if (!shows_output) watched.output_file = scratch.path() / "output";
  std::optional<private_decks> decks;
  if (!made_by.templates.empty())
    decks.emplace(made_by.templates, watched.folder, size).redirect(watched);

  measurement earlier{.kernel = kernel};
  if (kernel) earlier.kernel->count_varies = true;
  watch_outcome ran = watch_program(spec, devices, [&](const measured_run&) { return earlier; });
  recipe_outcome outcome{.measured = *std::ranges::max_element(ran.results, {}, peak_on_device),
                         .printed = last_lines_of(scratch.path() / "output"),
                         .interrupted = ran.end.interrupted};
  for (const measured_run& entry : ran.results) {
    for (const std::string& fault : entry.faults) add_fault(outcome.measured, fault);
  }
  if (decks) decks->finish(outcome.measured);
  for (const blind_pool& pool : outcome.measured.blind_pools) {
    if (pool.is_accepted) continue;
    add_fault(outcome.measured,
              fmt::format("{0}'s pool hides its blocks. Report them with vramledger_pool_alloc, or "
                          "record the pool's own memory with --opaque-pool {0}",
                          pool.name));
  }
  if (ran.end.interrupted) add_fault(outcome.measured, "the command was interrupted. Run it again");
  return outcome;
}

}  // namespace vramledger
