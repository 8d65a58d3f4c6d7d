#!/usr/bin/env bash
# Gates the cases and one MPI program on a cluster. From the top of your repository:
#   sbatch --wait slurm.sbatch ./solver input.nml             judge
#   UPDATE=1 sbatch --wait slurm.sbatch ./solver input.nml    record the cases again, and store baselines
# On each push, judge on the model with no allocation: vramledger run --device model
#SBATCH --job-name=gpu-memory
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --time=00:20:00
set -euo pipefail

# On a file system that all nodes share. Keep it as the job's artifact.
results=results/$SLURM_JOB_ID

if [ -n "${UPDATE:-}" ]; then vramledger record cases; fi

# The report at the end gives the verdict. Bad input (exit 2) writes no result, so it stops the job.
vramledger run --device cuda --strict --json "$results/cases.json" || [ $? != 2 ]
srun --kill-on-bad-exit=0 vramledger exec --name solver --step TIMESTEP --strict --json "$results/rank{rank}.json" -- "$@" || true
test -e "$results/rank0.json"

if [ -n "${UPDATE:-}" ]; then
  vramledger update --from "$results"
else
  vramledger report "$results" --junit "$results/report.xml" --html "$results/report.html"
fi
