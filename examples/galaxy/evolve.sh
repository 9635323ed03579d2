#!/bin/sh
# Makes a spiral galaxy in the working directory, evolves it for 200 Myr and draws it in snap_0010.png.
#
#   evolve.sh [OPTION ...]
#
# The options are those of `starling-tools ics disc`, such as --live-halo. STARLING and PYTHON are as for ../run,
# and the interpreter must have Starling's tools.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
python=${PYTHON:-$root/.venv/bin/python}

"$python" -m starling_tools ics disc . "$@"
# shellcheck disable=SC2046,SC2086 # The flags and the command are lists of words.
${STARLING:-"$root/build/bin/starling"} $(cat flags) params.yml
"$python" -m starling_tools plot snap_0010.hdf5
