#pragma once

#include "gate/baselines/approval.hpp"
#include "gate/judgement.hpp"

// A rank that is meant to use no GPU, such as an I/O server, looks just like one that was lost or
// not watched. So the user names it once, and a baseline with no figures records that.

namespace vramledger {

judgement judge_rank_without_gpu(const measured_run& run, const stored_baselines& stored);

approval approve_rank_without_gpu(const measured_run& run, const stored_baselines& stored,
                                  const approval_options& options);

}  // namespace vramledger
