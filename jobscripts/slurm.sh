#!/bin/bash
# One rank on each NUMA node, with a thread on each of its cores. From the run's directory:
#
#   STARLING=/path/to/starling sbatch slurm.sh --hydro --self-gravity --limiter params.yml
#
# The counts suit nodes with 8 NUMA nodes of 16 cores. `lscpu` on a compute node gives yours.
#
#SBATCH --job-name=starling
#SBATCH --time=04:00:00
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --cpus-per-task=16
#SBATCH --hint=nomultithread
#SBATCH --exclusive
#SBATCH --mem=0
set -euo pipefail

# Load here the modules that Starling was built with.

# - Since Slurm 22.05, srun does not inherit --cpus-per-task.
# - block:block gives each rank consecutive cores, and so a single NUMA node. Starling pins its threads within
#   those cores, and the log shows the masks.
# - Open MPI needs --mpi=pmix. `srun --mpi=list` shows the choices for another MPI.
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" --distribution=block:block --cpu-bind=verbose,cores \
  --kill-on-bad-exit "${STARLING:-starling}" --threads="$SLURM_CPUS_PER_TASK" --pinning=compact "$@"
