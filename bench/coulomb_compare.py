#!/usr/bin/env python3
"""Time Starling's Coulomb solver and its peers in turn on one core, at equal achieved error.

For each target, the peer gets the fastest of its settings that comes within 2.5 times of it. Starling then gets
the loosest tolerance whose error is no larger than the peer's. Errors are against a direct sum at 1,000 charges.
Times include the tree and leave out tables that depend only on the order. The two are then timed in turn again,
and each keeps its least time.

--exafmm names a folder with two programs around exafmm-t, exa_float and exa_double, built with -march=native:

    exa_float IN OUT ORDER LEAF REPEATS

IN has the doubles x, y, z, q of each charge, OUT gets the three of each field, and the last word printed is the
least time in seconds.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import starling
from markdown_table import print_head, print_row

Reals = NDArray[np.float64]

# Programs, orders and leaf sizes to try.
SETTINGS = {
    1e-3: [("float", order, leaf) for order in (3, 4) for leaf in (128, 400)],
    1e-6: [("float", 7, 400), ("float", 7, 1000), ("float", 8, 600), ("double", 7, 400)],
    1e-9: [("double", 11, 500), ("double", 11, 1000)],
}


@dataclass(frozen=True)
class Run:
    seconds: float
    error: float
    setting: str
    again: Callable[[], "Run"]


class Sample:
    """Charges of both signs whose positions floats hold exactly, as a peer in float needs."""

    def __init__(self, kind: str, count: int) -> None:
        rng = np.random.default_rng(1)
        positions = rng.random((count, 3))
        if kind == "plummer":
            direction = rng.normal(size=(count, 3))
            radius = ((rng.random(count) * 1.01**-1.5) ** (-2 / 3) - 1) ** -0.5
            positions = direction * (radius / np.linalg.norm(direction, axis=1))[:, None]
        self.positions, self.charges = (a.astype("f4").astype("f8") for a in (positions, rng.uniform(-1, 1, count)))
        self.repeats = max(1, min(300, 300_000 // count))
        self._exact = self._direct_sum(1000)

    def _direct_sum(self, targets: int) -> Reals:
        field = np.zeros((targets, 3))
        for start in range(0, len(self.charges), 8192):
            sources, charges = self.positions[start : start + 8192].T.copy(), self.charges[start : start + 8192]
            for i in range(targets):
                offset = self.positions[i, :, None] - sources
                squared = np.einsum("ij,ij->j", offset, offset)
                squared[squared == 0] = np.inf
                field[i] += offset @ (charges / (squared * np.sqrt(squared)))
        return field

    def error(self, field: Reals) -> float:
        return float(np.linalg.norm(field[: len(self._exact)] - self._exact) / np.linalg.norm(self._exact))

    def timed(self, solve: Callable[[], Reals], setting: str, repeats: int) -> Run:
        seconds = []
        for _ in range(repeats):
            start = time.perf_counter()
            field = solve()
            seconds.append(time.perf_counter() - start)
        return Run(min(seconds), self.error(field), setting, lambda: self.timed(solve, setting, repeats))


def run_exafmm(folder: Path, sample: Sample, precision: str, order: int, leaf: int) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        np.column_stack([sample.positions, sample.charges]).tofile(f"{scratch}/in")
        command = [f"{folder.resolve()}/exa_{precision}", "in", "out", *map(str, (order, leaf, sample.repeats))]
        said = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=True).stdout
        error = sample.error(np.fromfile(f"{scratch}/out").reshape(-1, 3))
    setting = f"{precision}, P = {order}, leaf {leaf}"
    return Run(float(said.split()[-1]), error, setting, lambda: run_exafmm(folder, sample, precision, order, leaf))


def exafmm(folder: Path, sample: Sample, target: float) -> Run:
    runs: list[Run] = []
    for precision, order, leaf in SETTINGS[target] + [("float", 3, 1024)] * (len(sample.charges) <= 1024):
        if precision == "double" and runs and min(run.error for run in runs) <= 2.5 * target and target > 1e-9:
            continue
        runs.append(run_exafmm(folder, sample, precision, order, leaf))
    return min(runs, key=lambda run: (max(run.error, 2.5 * target), run.seconds))


def fmm3d(sample: Sample, target: float) -> Run:
    import fmm3dpy

    def solve() -> Reals:
        return (
            -4
            * np.pi
            * fmm3dpy.lfmm3d(eps=100 * target, sources=sample.positions.T, charges=sample.charges, pg=2).grad.T
        )

    return sample.timed(solve, f"eps = {100 * target:g}", 1)


def ours(sample: Sample, error: float) -> Run:
    tolerance = min(1e-2, max(60 * error, 1e-12))
    while True:
        solver = starling.Coulomb(tolerance=tolerance)
        result = solver.solve(sample.positions, sample.charges)
        if sample.error(result.field) <= error or tolerance == 1e-12:
            break
        tolerance = max(tolerance * min(0.9, (error / sample.error(result.field)) ** 0.5), 1e-12)

    def solve() -> Reals:
        return solver.solve(sample.positions, sample.charges, out=result).field

    return sample.timed(solve, f"{tolerance:.1e}", sample.repeats)


def bytes_per_charge(count: int) -> float:
    """The growth of a fresh process's peak memory, the caller's arrays included."""
    script = (
        "import re, numpy, starling\n"
        "peak = lambda: int(re.search(r'VmHWM:\\s+(\\d+)', open('/proc/self/status').read())[1])\n"
        "rng, before = numpy.random.default_rng(1), peak()\n"
        f"starling.coulomb(rng.random(({count}, 3)), rng.uniform(-1, 1, {count}), tolerance=1e-6)\n"
        "print(peak() - before)"
    )
    return 1024 * int(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--exafmm", type=Path, help="without it, the peer is the fmm3dpy wheel")
    parser.add_argument("--kinds", nargs="+", choices=("cube", "plummer"), default=["cube", "plummer"])
    parser.add_argument("--counts", nargs="+", type=float, default=[1e5, 1e6])
    parser.add_argument("--errors", nargs="+", type=float, choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument("--rounds", type=int, default=3, help="of timing the two again")
    options = parser.parse_args()
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

    print_head("Charges", "Peer's setting", "Its error", "Its ms", "Tolerance", "Error", "ms", "Speed-up")
    for kind in options.kinds:
        for count in map(int, options.counts):
            sample = Sample(kind, count)
            for target in options.errors:
                peer = exafmm(options.exafmm, sample, target) if options.exafmm else fmm3d(sample, target)
                own = ours(sample, peer.error)
                for _ in range(options.rounds):
                    peer, own = (min(run, run.again(), key=lambda r: r.seconds) for run in (peer, own))
                cells = (cell for r in (peer, own) for cell in (r.setting, f"{r.error:.1e}", f"{1e3 * r.seconds:.4g}"))
                print_row(f"{kind}, {count:,}", *cells, f"{peer.seconds / own.seconds:.1f}")
    print(f"\nAt a million charges and 1e-6: {bytes_per_charge(10**6):.0f} bytes a charge.")


if __name__ == "__main__":
    main()
