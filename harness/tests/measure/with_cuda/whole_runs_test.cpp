// Nothing passes, and nothing is stored, that was not measured whole.

#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;

class whole_run : public sandbox {
 protected:
  whole_run() { use_stand_in(); }

  const std::string exec_ = "vramledger exec --name solver --step TIMESTEP ";
};

TEST_F(whole_run, a_program_that_ends_well_on_a_signal_was_interrupted) {
  write("program.sh",
        "trap 'exit 0' TERM HUP USR1; solver; kill -$1 $PPID; while :; do sleep 0.01; done\n");
  EXPECT_THAT(expect_exit(1, exec_ + "--update -- sh program.sh TERM"), HasSubstr("interrupted"));
  EXPECT_FALSE(exists(path("baselines/stand-in")));
  expect_exit(0, exec_ + "--update --ignore-argument '*' -- sh program.sh USR1");
  expect_exit(3, exec_ + "-- sh program.sh TERM");
  expect_exit(3, exec_ + "-- sh program.sh HUP");
  expect_exit(0, "nohup " + exec_ + "-- sh -c 'kill -HUP $PPID; solver'");
  // As Slurm does it: both get the signal, and the program may be gone first.
  expect_exit(3, "setsid -w " + exec_ + "-- sh -c 'trap \"\" TERM; solver; kill -TERM 0'");
}

TEST_F(whole_run, a_signal_that_all_ignore_interrupts_nothing) {
  const std::string ignoring = "setsid -w env --ignore-signal=INT " + exec_ + "--update -- ";
  expect_exit(0, ignoring + "sh -c 'kill -INT 0; sleep 0.3; solver'");
  EXPECT_THAT(expect_exit(1, ignoring + "env --default-signal=INT sh -c 'trap : INT; kill -INT 0; "
                                        "sleep 0.3; solver'"),
              HasSubstr("interrupted"));
}

TEST_F(whole_run, a_child_that_starts_cuda_after_its_parents_end_is_waited_for) {
  const std::string late = "--strict -- sh -c 'solver; (sleep 0.2; solver $MODE) &'";
  EXPECT_THAT(expect_exit(0, exec_ + "--update " + late), HasSubstr("process=solver.2"));
  expect_exit(0, exec_ + late);
  expect_exit(1, "MODE=leak " + exec_ + late);
}

TEST_F(whole_run, a_daemon_that_stays_is_named_and_under_strict_is_unknown) {
  const std::string program =
      "--timeout 1 -- sh -c 'solver; sleep 60 >/dev/null 2>&1 & echo $! >>daemons'";
  EXPECT_THAT(expect_exit(0, exec_ + "--update " + program), HasSubstr("\"sleep\" still ran"));
  expect_exit(3, exec_ + "--strict " + program);
  expect_exit(0, "kill $(cat daemons)");
}

TEST_F(whole_run, a_child_that_cannot_make_its_record_is_missed) {
  expect_exit(0, exec_ + "--update -- solver");
  write("locked_out.sh", "solver; chmod 500 $VRAMLEDGER_WATCH_FOLDER; " + without_roots_rights() +
                             "solver leak; chmod 700 $VRAMLEDGER_WATCH_FOLDER\n");
  EXPECT_THAT(expect_exit(3, exec_ + "-- sh locked_out.sh"),
              AllOf(HasSubstr("could not make its ledger file"), HasSubstr("solved\nsolved")));
}

class launched : public whole_run {
 protected:
  // Runs ranks one after another, with the launcher inside. `variables` may use $r.
  void run_ranks(const std::string& ranks, const std::string& variables) const {
    expect_exit(0, "for r in " + ranks + "; do " + variables + " " + exec_ +
                       "--json 'ranks/{rank}.json' -- solver $MODE; done; true");
  }

  static std::string open_mpi(const std::string& job) {
    return "OMPI_COMM_WORLD_RANK=$r OMPI_COMM_WORLD_SIZE=2 PMIX_NAMESPACE=" + job;
  }
};

TEST_F(launched, ranks_of_different_runs_do_not_make_a_job) {
  run_ranks("0", open_mpi("first"));
  EXPECT_THAT(expect_exit(1, "vramledger update --from ranks"),
              HasSubstr("rank 1 of 2 is missing"));
  run_ranks("1", open_mpi("second"));
  expect_exit(1, "vramledger update --from ranks --filter solver");
  EXPECT_FALSE(exists(path("baselines/stand-in")));
  run_ranks("0", open_mpi("second"));
  expect_exit(0, "vramledger update --from ranks");

  run_ranks("0 1", open_mpi("third"));
  expect_exit(0, "vramledger report ranks");
  run_ranks("0", open_mpi("fourth"));
  EXPECT_THAT(expect_exit(3, "vramledger report ranks"), HasSubstr("of another run"));
}

TEST_F(launched, the_command_that_one_rank_prints_stores_that_rank) {
  expect_exit(0, advised_in(expect_exit(
                     3, "r=1; " + open_mpi("job") + " " + exec_ + "--json r.json -- solver")));
  EXPECT_TRUE(exists(path("baselines/stand-in/solver[rank=1].json")));
}

TEST_F(launched, under_pals_the_top_ranks_are_missed_too) {
  const std::string one_node = "PALS_RANKID=$r PALS_LOCAL_RANKID=$r PALS_LOCAL_SIZE=3";
  run_ranks("0 1", one_node);
  EXPECT_THAT(expect_exit(1, "vramledger update --from ranks"),
              HasSubstr("rank 2 of 3 is missing"));
  run_ranks("2", one_node);
  expect_exit(0, "vramledger update --from ranks && rm -r ranks");

  run_ranks("0 1", "PALS_RANKID=$r");
  EXPECT_THAT(expect_exit(3, "vramledger report ranks"), HasSubstr("rank 2 of 3 is missing"));
  run_ranks("2", "PALS_RANKID=$r");
  expect_exit(0, "vramledger report ranks");
  expect_exit(
      3, exec_ + "--ignore-argument '*' -- sh -c 'for r in 0 1; do PALS_RANKID=$r solver; done'");
  expect_exit(
      0, exec_ + "--ignore-argument '*' -- sh -c 'for r in 0 1 2; do PALS_RANKID=$r solver; done'");
}

TEST_F(launched, an_inherited_world_of_one_hides_no_ranks) {
  variables_.insert({{"RANK", "0"}, {"WORLD_SIZE", "1"}, {"LOCAL_RANK", "0"}});
  EXPECT_THAT(expect_exit(0, exec_ + "--update -- sh -c 'for r in 0 1; do " + open_mpi("job") +
                                 " solver; done'"),
              HasSubstr("solver[rank=1]"));
  EXPECT_THAT(expect_exit(0, exec_ + "--update -- solver"), HasSubstr("stand-in/solver.json"));
}

TEST_F(launched, a_batch_script_passes_all_its_cards_on_and_a_task_gets_its_own) {
  variables_.insert({{"STAND_IN_GPUS", "4"}, {"SLURM_PROCID", "0"}, {"SLURM_LOCALID", "0"}});
  const std::string count =
      exec_ + "--gpus 0,1,2,3 -- sh -c 'echo $CUDA_VISIBLE_DEVICES | tr , \"\\n\" | wc -l'";
  EXPECT_EQ(shell(count).out, "4\n");
  EXPECT_EQ(shell("SLURM_STEP_NUM_TASKS=4 " + count).out, "1\n");
}

TEST_F(whole_run, a_script_and_a_program_of_one_name_overwrite_nothing) {
  write("cases/solver.json", R"({"step": []})");
  const std::string program = exec_ + "--update -- solver";
  for (const auto& [first, second] :
       {std::pair<std::string, std::string>{program, "vramledger update"},
        {"vramledger update", program}}) {
    expect_exit(0, "rm -rf baselines && " + first);
    const auto before = snapshot("baselines");
    EXPECT_THAT(expect_exit(2, second), HasSubstr("of the same name would share it"));
    EXPECT_EQ(snapshot("baselines"), before);
  }
  // On the model, where recorded cases stay, a script's files are others.
  expect_exit(0, "rm -r baselines && vramledger update --device model && " + program +
                     " && vramledger run --device model");
}

TEST_F(whole_run, a_case_file_takes_over_the_baseline_of_exec_only_for_the_same_program) {
  expect_exit(0, exec_ + "--update -- solver");
  write("cases/solver.json", R"({"command": ["env", "solver"], "step_range": "TIMESTEP"})");
  EXPECT_THAT(expect_exit(1, "vramledger update"), HasSubstr("both have this name"));
  expect_exit(0, R"(sed -i 's/"env", //' cases/solver.json && vramledger update)");
}

TEST_F(whole_run, update_shows_the_spread) {
  EXPECT_THAT(
      expect_exit(
          0, exec_ +
                 "--update --runs 2 -- sh -c 'printf 1 >>count; SOLVER_EXTRA=$(cat count) solver'"),
      HasSubstr("spread: allocated peak varies by 10 B"));
}

class slurm_template : public whole_run {
 protected:
  slurm_template() {
    write("cases/empty.json", R"({"step": []})");
    write("bin/srun",
          "#!/bin/bash\nshift\nfor r in ${RANKS-0 1}; do SLURM_PROCID=$r SLURM_STEP_NUM_TASKS=2 "
          "\"$@\"; done\n");
    write("bin/vramledger", "#!/bin/bash\n[ \"$1\" != \"$KILLED\" ] || kill -KILL $$\nexec " +
                                (program_folder / "vramledger").string() + " \"$@\"\n");
    expect_exit(0, "chmod +x bin/*");
    variables_["PATH"] = path("bin").string() + ":" + variables_["PATH"];
    variables_["SLURM_JOB_ID"] = "7";
  }
};

TEST_F(slurm_template, exits_0_only_if_all_was_judged_and_passed) {
  const std::string job = " bash $SOURCE/ci/templates/slurm.sbatch solver";
  expect_exit(0, "UPDATE=1" + job);
  expect_exit(0, job);
  expect_exit(137, "KILLED=run" + job);
  expect_exit(137, "KILLED=exec" + job);
  expect_exit(3, "RANKS=0" + job);
  expect_exit(3, "RANKS=" + job);
  expect_exit(1, job + " leak");

  write("serve.sh", "[ $SLURM_PROCID = 1 ] || solver\n");
  const std::string serving = " bash $SOURCE/ci/templates/slurm.sbatch sh serve.sh";
  expect_exit(0, "rm -r baselines && UPDATE=1 RANKS_WITHOUT_GPU=1" + serving + " &&" + serving);
}

}  // namespace
}  // namespace vramledger::test
