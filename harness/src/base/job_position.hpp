#pragma once

#include <array>
#include <charconv>
#include <optional>
#include <string_view>

#include "base/posix.hpp"

// What MPI and other launchers tell a process through its environment.

namespace vramledger {

inline std::optional<int> parse_index(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || value < 0) return std::nullopt;
  return value;
}

struct rank_variables {
  const char* local_rank;
  const char* rank;
  const char* size;
};

// Innermost first: a launcher inherits the variables of the one around it, Slurm's above all.
inline constexpr std::array<rank_variables, 8> rank_variables_by_launcher{{
    {"LOCAL_RANK", "RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MPI_LOCALRANKID", "PMI_RANK", "PMI_SIZE"},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"MVP_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_RANK", "MVP_COMM_WORLD_SIZE"},
    {"PALS_LOCAL_RANKID", "PALS_RANKID", "PMI_SIZE"},
    {"FLUX_TASK_LOCAL_ID", "FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    // A batch script has SLURM_NTASKS though it is one process; only srun sets this size.
    {"SLURM_LOCALID", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
}};

inline std::optional<int> local_rank() {
  for (const rank_variables& launcher : rank_variables_by_launcher) {
    if (const auto rank = parse_index(environment(launcher.local_rank))) return rank;
  }
  return std::nullopt;
}

struct job_position {
  int rank = 0;
  int size = 0;  // 0 when the launcher doesn't say
};

// None outside a job, or in a job of one.
inline std::optional<job_position> position_in_job() {
  for (const rank_variables& launcher : rank_variables_by_launcher) {
    const auto rank = parse_index(environment(launcher.rank));
    const auto size = parse_index(environment(launcher.size));
    const bool sizeless_is_job = std::string_view(launcher.rank) == "PALS_RANKID";
    if (!rank || (!size && !sizeless_is_job)) continue;
    if (size == 1) return std::nullopt;
    return job_position{*rank, size.value_or(0)};
  }
  return std::nullopt;
}

}  // namespace vramledger
