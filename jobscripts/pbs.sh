#!/bin/bash
# For PBS Professional and Open MPI: one rank on each NUMA node, with a thread on each of its cores. From the
# run's directory, which holds params.yml and its flags in the file `flags`:
#
#   qsub -v STARLING=/path/to/starling pbs.sh
#
# The counts suit nodes with 8 NUMA nodes of 16 cores. PBS sends no warning of its time limit, so the run stops
# by its own clock, with a checkpoint. The same command then takes it up again.
#
#PBS -N starling
#PBS -l walltime=04:00:00
#PBS -l select=2:ncpus=128:mpiprocs=8
#PBS -l place=scatter:excl
#PBS -j oe
set -euo pipefail
readonly threads=16 hours=3.9

# Load here the modules that Starling was built with.

cd "$PBS_O_WORKDIR"
read -ra flags <<<"$(tr '\r\n' ' ' <flags)"
mpirun --map-by "ppr:1:numa:PE=$threads" --report-bindings "${STARLING:-starling}" "${flags[@]}" \
  --threads=$threads --pinning=compact --restart-or-start -P "Restarts:max_run_time:$hours" params.yml
