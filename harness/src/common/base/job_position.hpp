#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cstdint>
#include <optional>
#include <string_view>

#include "common/base/posix.hpp"

// Reads a process's rank and its job's size from the variables that MPI and other launchers set.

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
  std::array<const char*, 2> identity{};  // variables that identify one run of the launcher
};

// Innermost first: a launcher inherits the variables of the one around it, Slurm's above all.
inline constexpr std::array<rank_variables, 8> rank_variables_by_launcher{{
    {"LOCAL_RANK", "RANK", "WORLD_SIZE", {"TORCHELASTIC_RUN_ID"}},
    {"OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid"}},
    {"MPI_LOCALRANKID", "PMI_RANK", "PMI_SIZE", {"PALS_APID", "PMI_JOBID"}},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", {"MPIRUN_ID"}},
    {"MVP_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_RANK", "MVP_COMM_WORLD_SIZE", {"MPIRUN_ID"}},
    {"PALS_LOCAL_RANKID", "PALS_RANKID", "PMI_SIZE", {"PALS_APID"}},
    {"FLUX_TASK_LOCAL_ID", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", {"FLUX_JOB_ID"}},
    // sbatch sets SLURM_NTASKS even for a single process. Only srun sets this size.
    {"SLURM_LOCALID", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_STEP_ID"}},
}};

inline std::optional<int> index_in(const char* variable) {
  return parse_index(environment(variable));
}

// Containers and profiles set RANK=0 and WORLD_SIZE=1 for everything, a launcher's ranks included.
inline bool is_only_a_default(const rank_variables& launcher) {
  return &launcher == &rank_variables_by_launcher.front() && index_in(launcher.size) == 1;
}

inline std::optional<int> local_rank() {
  for (const rank_variables& launcher : rank_variables_by_launcher) {
    const auto rank = index_in(launcher.local_rank);
    if (rank && !(rank == 0 && is_only_a_default(launcher))) return rank;
  }
  return std::nullopt;
}

struct job_position {
  int rank = 0;
  int size = 0;        // 0 when the launcher doesn't say
  int least_size = 0;  // a lower bound of the size, in that case
  const rank_variables* launcher = nullptr;
};

// PALS gives only the number of ranks on this node, unless the user exports PALS_WORLD_SIZE.
inline int least_size_under_pals(int rank) {
  const std::int64_t rest_of_node = std::int64_t{index_in("PALS_LOCAL_SIZE").value_or(1)} -
                                    index_in("PALS_LOCAL_RANKID").value_or(0);
  return std::max(index_in("PALS_WORLD_SIZE").value_or(0),
                  static_cast<int>(std::min<std::int64_t>(rank + rest_of_node, INT_MAX)));
}

// None outside a job, or in a job of one.
inline std::optional<job_position> position_in_job() {
  for (const rank_variables& launcher : rank_variables_by_launcher) {
    const auto rank = index_in(launcher.rank);
    const auto size = index_in(launcher.size);
    if (!rank || is_only_a_default(launcher)) continue;
    if (size == 1) return std::nullopt;
    if (size) return job_position{.rank = *rank, .size = *size, .launcher = &launcher};
    if (std::string_view(launcher.rank) == "PALS_RANKID")
      return job_position{
          .rank = *rank, .least_size = least_size_under_pals(*rank), .launcher = &launcher};
  }
  return std::nullopt;
}

// A text that all ranks of this job share, and that differs between jobs if the launcher's
// variables do. None outside a job.
inline std::optional<std::string> identity_of_job() {
  const std::optional<job_position> position = position_in_job();
  if (!position) return std::nullopt;
  std::string identity;
  const auto [first, second] = position->launcher->identity;
  for (const char* variable : {"VRAMLEDGER_JOB", "SLURM_JOB_ID", first, second}) {
    if (variable == nullptr || environment(variable).empty()) continue;
    identity += (identity.empty() ? "" : ".") + std::string(environment(variable));
  }
  return identity;
}

}  // namespace vramledger
