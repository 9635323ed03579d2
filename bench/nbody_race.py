#!/usr/bin/env python3
"""Race Starling against PKDGRAV3 and GADGET-4 on a box of dark matter, on one core, and print a Markdown table.

Example: nbody_race.py DIR --starling PATH --starling PATH,dlna=0.04 --pkdgrav3 PATH,theta=0.7 --size 64 --seed 2

A code may be given several times, each with its own settings. A run is kept in DIR, and is made again only when its
program or its settings change. Times are CPU times of whole runs, and the ratios are to the first row. The error is
the largest in any shell of today's power spectrum, up to the particles' Nyquist frequency. It is measured against a
run of the first Starling with steps half as long and finer forces, which is made once for each size and seed.

  eta          a step is sqrt(2 eta softening / acceleration). PKDGRAV3 rounds that up, and the others down
  dlna, steps  the longest step in log(a); PKDGRAV3's number of longest steps
  epsilon, alpha, theta
               the tolerances of the trees. PKDGRAV3's can be three, for redshifts above 20, above 2 and below
  mesh, smooth, cut
               Starling's mesh over the lattice, its a_smooth and its r_cut_max. Section:name=value sets any other key
  bucket, group
               PKDGRAV3's nBucket and nGroup

GADGET-4 must be built for TreePM, with NTYPES=2, NSOFTCLASSES=1, IDS_32BIT and a PMGRID that suits the size. PKDGRAV3
finds its Python packages through VIRTUAL_ENV.
"""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy import fft

from compare import positive, program
from markdown_table import print_head, print_row
from nbody_codes import GADGET4, PKDGRAV3, STARLING, Box, Code, Settings
from starling_tools.common.arrays import Floats

CONVERGED = {"eta": "0.00625", "dlna": "0.01", "epsilon": "0.0002", "mesh": "3", "smooth": "1.875", "cut": "5"}
GRID_OVER_LATTICE = 4


@dataclass(frozen=True)
class Entry:
    code: Code
    program: Path
    changes: Settings

    def __str__(self) -> str:
        return " ".join([self.code.name, *(f"{key}={value}" for key, value in self.changes.items())])

    @property
    def settings(self) -> Settings:
        return self.code.defaults | self.changes

    def folder_name(self) -> str:
        digest = hashlib.sha256(self.program.read_bytes() + json.dumps(self.settings, sort_keys=True).encode())
        return f"{self.code.name.lower()}-{digest.hexdigest()[:10]}"


@dataclass(frozen=True)
class Result:
    seconds: float
    peak_bytes: int
    updates: int
    power: list[float]


def parse_entry(code: Code, text: str) -> Entry:
    path, *pairs = text.split(",")
    changes = {key: value for key, _, value in (pair.partition("=") for pair in pairs)}
    for key, value in changes.items():
        if not value or not (key in code.defaults or (code is STARLING and ":" in key)):
            raise argparse.ArgumentTypeError(f"'{key}' needs to be name=value, with one of {', '.join(code.defaults)}")
    return Entry(code, Path(program(path)).resolve(), changes)


def shell_power(positions: Floats, box: Box) -> list[float]:
    """By cloud-in-cell, in shells of one fundamental up to the lattice's Nyquist frequency. Only ratios are used."""
    n = GRID_OVER_LATTICE * box.size
    offset, low = np.modf(positions % box.side * (n / box.side))
    grid = np.zeros(n**3, "f4")
    for corner in np.indices((2, 2, 2)).reshape(3, -1).T:
        points = np.ravel_multi_index(tuple((low.astype(int) + corner).T), (n, n, n), mode="wrap")
        np.add.at(grid, points, np.where(corner, offset, 1 - offset).prod(axis=1).astype("f4"))
    k = np.arange(-(box.size // 2), box.size // 2 + 1)
    modes = fft.rfftn(grid.reshape(n, n, n))[np.ix_(k, k, k[k >= 0])]
    shells = np.rint(np.sqrt(k[:, None, None] ** 2 + k[:, None] ** 2 + k[k >= 0] ** 2)).astype(int)
    return np.bincount(shells.ravel(), np.abs(modes).ravel() ** 2)[1 : box.size // 2 + 1].tolist()


def prepared(options: argparse.Namespace) -> Box:
    box = Box(options.workdir.resolve() / f"box-{options.size}-{options.seed}" / "ics.hdf5", options.size)
    if not box.file.exists():
        shape = [f"--size={box.size}", f"--side={box.side}", f"--seed={options.seed}", "--no-gas"]
        maker = [sys.executable, "-m", "starling_tools", "ics", "box", *shape, str(box.file.parent)]
        subprocess.run(maker, stdout=subprocess.DEVNULL, check=True)
    return box


def result_of(entry: Entry, box: Box, name: str, again: bool = False) -> Result:
    folder = box.file.with_name(name)
    kept = folder / "result.json"
    if again or not kept.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        outcome = entry.code.run(folder, entry.program, entry.settings, box)
        result = Result(**asdict(outcome.cost), updates=outcome.updates, power=shell_power(outcome.positions, box))
        kept.write_text(json.dumps(asdict(result)))
    return Result(**json.loads(kept.read_text()))


def race(entries: list[Entry], box: Box, again: bool) -> None:
    converged = result_of(Entry(STARLING, entries[0].program, CONVERGED), box, "converged")
    print_head("Code", "CPU s", "Ratio", "Updates, millions", "Peak MB", "Bytes a particle", "Error in P(k)")
    first = None
    for entry in entries:
        result = result_of(entry, box, entry.folder_name(), again and entry.code is STARLING)
        first = first or result
        error = max(np.divide(result.power, converged.power) - 1, key=abs)
        times = f"{result.seconds:.1f}", f"{result.seconds / first.seconds:.2f}"
        memory = f"{result.peak_bytes / 1e6:.0f}", f"{result.peak_bytes / box.size**3:.0f}"
        print_row(entry, *times, f"{result.updates / 1e6:.1f}", *memory, f"{error:+.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("workdir", type=Path, metavar="DIR")
    for flag, code in ("--starling", STARLING), ("--pkdgrav3", PKDGRAV3), ("--gadget4", GADGET4):
        defaults = ",".join(f"{key}={value}" for key, value in code.defaults.items())
        kind = partial(parse_entry, code)
        add(flag, type=kind, action="append", default=[], required=code is STARLING, metavar="PATH", help=defaults)
    add("--size", type=positive, default=48, help="particles along a side")
    add("--seed", type=positive, default=1)
    add("--again", action="store_true", help="repeat Starling's runs even if they are kept")
    options = parser.parse_args()
    race(options.starling + options.pkdgrav3 + options.gadget4, prepared(options), options.again)


if __name__ == "__main__":
    main()
