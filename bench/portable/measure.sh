#!/bin/sh
# Measures strong scaling on this machine, from one core to all, as threads and as ranks. Beside each time it
# puts what `starling model` predicts from the run on one core. It needs only a shell and the usual small tools.
#
#   ./measure.sh [CORES]
#
# By default, each core that this process may use counts once, however many hardware threads it has.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
cd "$here"
started=$(date +%s)
readonly most_seconds=440

# A process that asks for its own path gets that of the loader, so the libraries are told where they are.
export OPAL_PREFIX="$here" OPAL_PKGDATADIR="$here/share" PMIX_PREFIX="$here" HWLOC_PLUGINS_PATH=
export OMPI_MCA_mca_base_component_path="$here/lib/openmpi" PMIX_MCA_mca_base_component_path="$here/lib/pmix"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_plm=isolated
export OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_orte_tmpdir_base="${TMPDIR:-/tmp}"
loader="$here/lib/ld.so"
bundled() {
  program=$1
  shift
  "$loader" --library-path "$here/lib" "$here/bin/$program" "$@"
}

count_cores() {
  bundled starling topology --threads="$(nproc)" --pinning=compact --json | grep -o '"core": *[0-9]*' | sort -u | wc -l
}
cores=${1:-$(count_cores)}
tiles=2
if [ "$cores" -gt 16 ]; then tiles=3; fi

# run RANKS THREADS [FLAG ...] prints the seconds of the steps after step 0.
run() {
  ranks=$1 threads=$2
  shift 2
  rm -rf run
  mkdir run
  # shellcheck disable=SC2046 # The flags are a list of words.
  (cd run && bundled mpirun -np "$ranks" --map-by "slot:PE=$threads" "$loader" --library-path "$here/lib" \
    "$here/bin/starling" $(cat "../$name/flags") --threads="$threads" --pinning=compact --no-io --sweep-above=4294967295 \
    -P "InitialConditions:file_name:../$name/ics.hdf5" -P "InitialConditions:replicate:$tiles" \
    -P "Gravity:mesh_side_length:$((tiles * $(cat "../$name/mesh")))" "$@" "../$name/params.yml" >log)
  awk '!/^#/ && $1 > 0 { sum += $13 } END { print sum / 1000 }' run/timesteps.txt
}

row() {
  if [ $(($(date +%s) - started + whole_run / ($1 * $2) + 5)) -gt "$most_seconds" ]; then
    echo "| $name | $1 | $2 | skipped for lack of time | | | |"
    return
  fi
  seconds=$(run "$1" "$2")
  bundled starling model recording --ranks "$1" --threads "$2" | awk -v name="$name" -v real="$seconds" \
    -v alone="$alone" 'NR == 3 { printf "| %s | %d | %d | %.2f | %.0f%% | %.2f | %.2f |\n",
                                 name, $1, $2, real, 100 * alone / (real * $1 * $2), $3, $3 / real }'
}

grep -m 1 'model name' /proc/cpuinfo || true
bundled starling --version | head -n 2
echo
echo '| Case | Ranks | Threads | Seconds | Efficiency | Simulated, s | Simulated over real |'
echo '|---|---|---|---|---|---|---|'
for name in uniform clustered; do
  before=$(date +%s)
  alone=$(run 1 1 --record)
  whole_run=$(($(date +%s) - before))
  rm -rf recording
  mv run recording
  echo "| $name | 1 | 1 | $alone | 100% | | |"
  count=$cores
  while [ "$count" -gt 1 ]; do
    row 1 "$count"
    row "$count" 1
    count=$((count / 2))
  done
done
rm -rf run recording
echo
echo "Measured in $(($(date +%s) - started)) s."
