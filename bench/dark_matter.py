#!/usr/bin/env python3
"""Measure dark matter in a periodic box on one core, for each program that is given, and print Markdown tables.

speed   A full early step of a zoom, and of a uniform box with as many fine particles.
forces  The errors of the zoom's fine particles against an Ewald sum, at the start and today.
memory  The bytes that each further particle takes, from a uniform box to one of twice its side.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np

from markdown_table import print_head, print_row
from starling_tools.cases import box, zoom
from starling_tools.common import parameters
from starling_tools.common.arrays import Floats
from starling_tools.common.setup import Particles, Setup
from timed_case import BENCH, MILLISECONDS, UPDATES, measured

sys.path.append(str(BENCH / "workloads"))
import direct_gravity

REGION = zoom.Region(levels=4)
SAMPLES = 500


def run(program: Path, setup: Setup, folder: Path, *options: str) -> dict[str, float]:
    """Returns what measure.py reports."""
    shutil.rmtree(folder, ignore_errors=True)
    setup.write(folder)
    return measured(program, folder, *options)


def uniform(size: int, seed: int) -> Setup:
    return box.matter(size, np.random.default_rng(seed), box.Model(side=2.3 * size, gas=False))


def zoomed(size: int, seed: int) -> Setup:
    return zoom.build(size, np.random.default_rng(seed), region=REGION)


def speed(options: argparse.Namespace, folder: Path) -> None:
    print_head("Program", "Zoom, µs a particle", "Uniform box", "Ratio")
    setups = zoomed(options.size, options.seed), uniform(options.size, options.seed)
    for program in options.starling:
        times = []
        for setup in setups:
            run(program, setup, folder, "--no-io", "--steps=6")
            log = np.loadtxt(folder / "timesteps.txt")[1:].T
            times.append(1e3 * log[MILLISECONDS, log[UPDATES] == setup.count].min() / setup.count)
        print_row(program, *(f"{time:.2f}" for time in times), f"{times[0] / times[1]:.1f}")


def by_id(snapshot: Path, name: str) -> Floats:
    with h5py.File(snapshot) as file:
        groups = [file[group] for group in ("PartType1", "PartType2") if group in file]
        order = np.argsort(np.concatenate([group["ParticleIDs"][:] for group in groups]))
        return np.concatenate([group[name][:] for group in groups])[order].astype(float)


def forces(options: argparse.Namespace, folder: Path) -> None:
    """The particles are released from rest, with G = 1, for so short a time that nothing moves."""
    setup, side, duration = zoomed(options.size, options.seed), zoom.MODEL.side, 1e-6
    run(options.starling[0], setup, folder / "evolved")
    first, *_, last = sorted(folder.glob("evolved/snap_*.hdf5"))
    softening = box.SOFTENING * side / 2**REGION.levels / options.size
    keys = parameters.timeline(duration, 1, duration) | parameters.gravity(softening, 2 * options.size)
    sample = np.random.default_rng(options.seed).choice(options.size**3, SAMPLES, replace=False)
    print_head("Program", "Redshift", "Median", "90th percentile", "99th percentile")
    for redshift, snapshot in ((49, first), (0, last)):
        position, mass = by_id(snapshot, "Coordinates"), by_id(snapshot, "Masses")
        exact = direct_gravity.periodic(position, mass, softening, sample, side)
        still = Setup(
            setup.box, True, "-G", keys | parameters.unit_newton_constant(), dark_matter=Particles(position, 0.0, mass)
        )
        for program in options.starling:
            run(program, still, folder / "released")
            found = by_id(folder / "released" / "snap_0001.hdf5", "Velocities")[sample] / duration
            errors = np.linalg.norm(found - exact, axis=1) / np.linalg.norm(exact, axis=1)
            print_row(program, redshift, *(f"{error:.1e}" for error in np.percentile(errors, [50, 90, 99])))


def memory(options: argparse.Namespace, folder: Path) -> None:
    setups = [uniform(size, options.seed) for size in (options.size, 2 * options.size)]
    print_head("Program", *(f"MB for {setup.count:,}" for setup in setups), "Bytes a particle")
    for program in options.starling:
        small, large = (run(program, setup, folder, "--steps=2")["peak_rss_mb"] for setup in setups)
        print_row(program, small, large, round(1e6 * (large - small) / (setups[1].count - setups[0].count)))


def main() -> None:
    studies = {study.__name__: study for study in (speed, forces, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--starling", type=Path, nargs="+", default=[BENCH.parent / "build/bin/starling"])
    parser.add_argument("--size", type=int, default=32, help="fine particles along each axis: a multiple of 8")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        studies[options.study](options, Path(scratch) / "run")


if __name__ == "__main__":
    main()
