#!/bin/bash
# One rank on each NUMA node, with a thread on each of its cores. From the run's directory:
#
#   STARLING=/path/to/starling sbatch slurm.sh --hydro --self-gravity params.yml
#
# The counts suit nodes with 8 NUMA nodes of 16 cores. `lscpu` on a compute node gives yours.
#
# Ahead of its time limit the job writes a checkpoint and requeues itself, until the run is done. The run times its
# own steps and checkpoints, and stops early enough for them. The signal is only a last warning.
#
#SBATCH --job-name=starling
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --cpus-per-task=16
#SBATCH --hint=nomultithread
#SBATCH --exclusive
#SBATCH --mem=0
set -euo pipefail

# Load here the modules that Starling was built with.

# Slurm also requeues a job whose node fails, perhaps before its first checkpoint.
if ((${SLURM_RESTART_COUNT:-0} > 0)); then set -- --restart-or-start "$@"; fi

starling=${STARLING:-starling}
unfinished=.starling-unfinished-$SLURM_JOB_ID

# The time left is [[DAYS-]HOURS:]MINUTES:SECONDS, or a word. 3% of it is kept for starting and ending. If Slurm
# does not answer, there is still the signal.
hours=$({ squeue --noheader --jobs="$SLURM_JOB_ID" --format='%A %L' || true; } | awk -v job="$SLURM_JOB_ID" '
  $1 == job && (n = split($2, part, /[-:]/)) > 1 {
    print 0.97 * (part[n] / 3600 + part[n - 1] / 60 + part[n - 2] + 24 * part[n - 3]); exit
  }')
if [[ $hours ]]; then
  set -- -P "Restarts:max_run_time:$hours" -P Restarts:resubmit_on_exit:1 \
    -P "Restarts:resubmit_command:touch $unfinished" "$@"
fi

# Each MPI has its own way to meet under srun. Set SLURM_MPI_TYPE to choose another from `srun --mpi=list`.
case $("$starling" --version) in
  *"Open MPI"*) plugin=pmix ;;
  *CRAY*) plugin=cray_shasta ;;
  *) plugin=pmi2 ;;
esac

# - Since Slurm 22.05, srun does not inherit --cpus-per-task.
# - block:block gives each rank consecutive cores, and so a single NUMA node. Starling pins its threads within
#   those cores, and the log shows the masks.
srun --mpi="${SLURM_MPI_TYPE:-$plugin}" --cpus-per-task="$SLURM_CPUS_PER_TASK" --distribution=block:block \
  --cpu-bind=verbose,cores --kill-on-bad-exit "$starling" --threads="$SLURM_CPUS_PER_TASK" --pinning=compact "$@" &
run=$!

# srun passes the signal on to the ranks. It also cuts `wait` short.
warned=0 waiting=1
trap 'warned=1 waiting=1; kill -USR1 "$run" || true' USR1
while ((waiting)); do
  waiting=0 status=0
  wait "$run" || status=$?
done

if [[ -e $unfinished ]]; then warned=1; fi
rm -f "$unfinished"
if ((warned && status == 0)); then scontrol requeue "$SLURM_JOB_ID"; fi
exit "$status"
