#!/usr/bin/env python3
"""Time `starling.Simulation` on one core: against the program, with a heating function, and reading fields."""

import argparse
import subprocess
import time
from collections.abc import Callable
from functools import partial

import numpy as np

import starling
from markdown_table import print_head, print_row
from timed_case import Case, add_options, prepared


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def flags_of(case: Case) -> list[str]:
    return [*(case.folder / "flags").read_text().split(), f"--param=InitialConditions:file_name:{case.folder}/ics.hdf5"]


def simulation(case: Case, *more: str, heating: bool = False) -> starling.Simulation:
    run = starling.Simulation(case.folder / "params.yml", flags=[*flags_of(case), *more], threads=1, progress=False)
    if heating:
        run.add_heating(lambda gas, _: 1e-9 * gas["InternalEnergies"])
    return run


def whole_runs(case: Case, end: float, repeats: int) -> None:
    """Each from its files to the same end, without snapshots. The least time of each counts."""
    until = f"--param=TimeIntegration:time_end:{end}"
    rarely = "--param=Statistics:delta_time:1e9"
    program = [str(case.starling), *flags_of(case), until, rarely, "--no-io", "--threads=1", "params.yml"]
    ways: list[Callable[[], object]] = [
        lambda: subprocess.run(program, cwd=case.folder, stdout=subprocess.DEVNULL, check=True),
        lambda: simulation(case, until).advance_to(end),
        lambda: simulation(case, until, heating=True).advance_to(end),
    ]
    alone, steered, heated = np.min([list(map(seconds_of, ways)) for _ in range(repeats)], axis=0)
    print_head("The program, s", "Python, s", "Ratio", "With heating, s", "Over Python's")
    print_row(f"{alone:.2f}", f"{steered:.2f}", f"{steered / alone:.3f}", f"{heated:.2f}", f"{heated / steered:.3f}")


def reading(case: Case, repeats: int) -> None:
    run = simulation(case)
    run.step()
    print_head("Field", "GB/s", "ns a particle")
    for field in "Coordinates", "Velocities", "Densities", "InternalEnergies", "Entropies":
        values = run.read("gas", field)
        seconds = min(seconds_of(partial(run.read, "gas", field)) for _ in range(repeats))
        print_row(field, f"{values.nbytes / seconds / 1e9:.2f}", f"{seconds / len(values) * 1e9:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--particles", type=float, default=1.28e5)
    parser.add_argument("--share", type=float, default=0.5, help="of the case's own duration")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with prepared("uniform", options.particles, 0, options) as case:
        reading(case, options.repeats)
        if options.share > 0:
            print()
            whole_runs(case, options.share * simulation(case).end, options.repeats)


if __name__ == "__main__":
    main()
