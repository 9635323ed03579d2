#!/usr/bin/env python3
"""Measure what matters to a cluster's file system and network, and print Markdown tables.

calls   The system calls that write a snapshot and a checkpoint, under each of Open MPI's two MPI-IOs.
rate    How fast those files are written, beside dd on the same disk.
growth  A rank's memory, files and messages under way, at equal particles for each rank.
"""

import argparse
import re
import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from markdown_table import print_head, print_row
from system_calls import files_opened, traced, traffic_to
from timed_case import BENCH, CORES, Case, add_options, prepared

FILES = {"Snapshot": "snap_0000.hdf5", "Checkpoint": "restart/swift.hdf5"}


def run_anew(case: Case, ranks: int, wrapper: Sequence[str], *options: str, threads: int = 1) -> tuple[Path, str]:
    """In an empty folder, which is returned with the log."""
    shutil.rmtree(case.folder / "run", ignore_errors=True)
    folder = case.twin("run").folder
    command = [str(BENCH.parent / "tests/mpirun-local"), "-np", str(ranks), *wrapper, str(case.starling)]
    command += [*(folder / "flags").read_text().split(), f"--threads={threads}", f"--steps={case.steps}"]
    command += [*options, "params.yml"]
    return folder, subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def fresh_logs(case: Case) -> Path:
    shutil.rmtree(case.folder / "calls", ignore_errors=True)
    return case.folder / "calls"


def calls(options: argparse.Namespace) -> None:
    print_head("MPI-IO", "Ranks", "File", "MB", "Written over size", "In writes of 256 kB", "MB read", "Range locks")
    with prepared("uniform", options.particles or 5e5, 0, options) as case:
        for library in "ompio", "romio321":
            for ranks in options.ranks or (4, 16):
                logs = fresh_logs(case)
                folder, _ = run_anew(case, ranks, ["env", f"OMPI_MCA_io={library}", *traced(logs)])
                for kind, name in FILES.items():
                    size, seen = (folder / name).stat().st_size, traffic_to(name, logs)
                    shares = f"{seen.written / size:.3f}", f"{seen.in_large_writes / seen.written:.1%}"
                    print_row(
                        library, ranks, kind, round(size / 1e6), *shares, f"{seen.read / 1e6:.2f}", seen.range_locks
                    )


def seconds_of_dd(path: Path, size: int, *options: str) -> float:
    start = time.perf_counter()
    command = ["dd", "if=/dev/zero", f"of={path}", "bs=4M", f"count={size >> 22}", "status=none", *options]
    subprocess.run(command, check=True)
    seconds = time.perf_counter() - start
    path.unlink()
    return seconds


def rates_of_a_run(case: Case, ranks: int) -> list[list[float]]:
    """For each file: its MB, and the MB/s of Starling, of dd to the disk and of dd to the cache."""
    folder, log = run_anew(case, ranks, [], threads=max(1, CORES // ranks))
    rates = []
    for kind, name in FILES.items():
        size = (folder / name).stat().st_size
        seconds = [float(re.findall(rf"^{kind} of .* \((\S+) s\)$", log, re.M)[0])]
        seconds += [seconds_of_dd(folder / "zeros", size, *how) for how in (["conv=fsync"], [])]
        rates.append([size / 1e6, *(size / 1e6 / taken for taken in seconds)])
    return rates


def rate(options: argparse.Namespace) -> None:
    """A checkpoint waits until it is on the disk, and a snapshot does not. dd is timed both ways."""
    titles = "MB", "MB/s", "dd to the disk, MB/s", "dd to the cache, MB/s"
    print_head("Ranks", "File", *titles, "Over dd to the disk: median", "Least", "Most")
    with prepared("uniform", options.particles or 1e7, 0, options) as case:
        for ranks in options.ranks or (1, CORES):
            runs = np.array([rates_of_a_run(case, ranks) for _ in range(options.repeats)])
            for kind, rates in zip(FILES, runs.swapaxes(0, 1), strict=True):
                ratios = np.quantile(rates[:, 1] / rates[:, 2], (0.5, 0, 1))
                print_row(ranks, kind, *map(round, np.median(rates, axis=0)), *(f"{ratio:.2f}" for ratio in ratios))


def cut_into_pieces(source: Path, stem: Path, pieces: int) -> None:
    with h5py.File(source) as whole:
        for number in range(pieces):
            with h5py.File(f"{stem}.{number}.hdf5", "w") as piece:
                for name in "Header", "Units":
                    whole.copy(name, piece)
                piece["Header"].attrs["NumFilesPerSnapshot"] = pieces
                for name, values in whole["PartType0"].items():
                    piece[f"PartType0/{name}"] = np.array_split(values, pieces)[number]


def growth(options: argparse.Namespace) -> None:
    """From initial conditions in as many pieces as ranks, through two steps and a snapshot, to a checkpoint."""
    titles = "Peak MB", "Without MPI's shared segments", "Files opened", "Messages under way"
    print_head("Ranks", *(f"{title}: median, most" for title in titles))
    for ranks in options.ranks or (16, 128):
        with prepared("uniform", ranks * (options.particles or 3e4), 1, options) as case:
            cut_into_pieces(case.folder / "ics.hdf5", case.folder / "piece", ranks)
            logs, library = fresh_logs(case), case.starling.with_name("libin_flight.so").resolve(strict=True)
            wrapper = [*traced(logs, "openat"), "env", f"LD_PRELOAD={library}"]
            _, log = run_anew(case, ranks, wrapper, "--param=InitialConditions:file_name:../piece")
            peak, shared, messages = np.array(
                re.findall(r"^Peak: (\d+) kB, (\d+) of them shared, (\d+)", log, re.M), float
            ).T
            columns = peak / 1e3, (peak - shared) / 1e3, np.array(files_opened(case.folder, logs)[:ranks]), messages
            print_row(ranks, *(f"{np.median(values):.0f}, {values.max():.0f}" for values in columns))


def main() -> None:
    studies = {study.__name__: study for study in (calls, rate, growth)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=studies)
    add_options(parser)
    parser.add_argument("--particles", type=float, help="in all or, for growth, on each rank")
    parser.add_argument("--ranks", type=int, nargs="+")
    parser.add_argument("--repeats", type=int, default=5, help="for rate")
    options = parser.parse_args()
    studies[options.study](options)


if __name__ == "__main__":
    main()
