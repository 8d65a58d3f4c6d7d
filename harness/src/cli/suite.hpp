#pragma once

#include <functional>

#include "cli/console.hpp"
#include "cli/device_request.hpp"
#include "cli/options.hpp"
#include "gate/baselines/baseline_store.hpp"

namespace vramledger {

struct program_runs {
  int runs = 1;                   // of each program
  bool runs_without_gpu = false;  // start it even if we find no GPU
};

// Measures cases on the device that was asked for.
class suite {
 public:
  // Checks every script on the model and every baseline first, so that bad input stops the command
  // before anything runs on a GPU.
  suite(std::vector<case_spec> cases, const options::measuring& given, program_runs programs,
        const console& out);

  // Runs the cases in turn, and calls `take` with each one's entries, which are not yet judged.
  void measure(const std::function<void(std::vector<measured_run>)>& take);

 private:
  // The result of running a recorded case's program, to see whether the case still matches it.
  struct program_check {
    device_identity device;
    std::vector<std::string> faults;
    std::optional<staleness> stale;
  };

  [[nodiscard]] bool on_model() const { return request_.wanted == device_request::kind::model; }
  void note_missing_gpu(const gpu_list& found);
  void look_for_gpu();
  void check_baselines(const case_spec& spec) const;
  void announce(const device_identity& device);
  [[nodiscard]] script_run run_on_model(const case_spec& spec) const;
  [[nodiscard]] measured_run without_gpu(const case_spec& spec) const;
  measured_run measure_script(const case_spec& spec, script_run& dry_run);
  const program_check& check_program_of(const case_spec& spec);
  measured_run measure_recorded(const case_spec& spec, script_run& dry_run);
  void expect_stored_ranks(const case_spec& spec, std::vector<measured_run>& entries) const;
  std::vector<measured_run> measure_program(const case_spec& spec, const invocation& how);

  std::vector<case_spec> cases_;
  const options::measuring& given_;
  program_runs programs_;
  const console& out_;
  device_request request_;
  baseline_store store_;
  std::vector<invocation> invocations_;
  std::vector<script_run> dry_runs_;
  std::vector<std::optional<sizing>> sizings_;
  std::map<const case_source*, program_check> program_checks_;
  bool dry_runs_are_final_ = false;  // the model was the device from the start
  std::optional<std::string> why_no_gpu_;
  bool announced_ = false;
  bool interrupted_ = false;
};

}  // namespace vramledger
