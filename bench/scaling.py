#!/usr/bin/env python3
"""Measure how Starling scales, and print Markdown tables.

  cores    Threads and ranks against one core, beside what `starling model` predicts from a run on one core.
  swift    The same for SWIFT, with its best cell settings.
  serial   The share of one core's time that falls to the main thread alone, and what that costs many threads.
  delay    Full steps on 2 ranks, with and without 1 ms on every message.
  balance  The three cuts on many ranks, which may share cores: work is then counted in each thread's own time.
  model    Simulated scaling from a recorded cycle of steps and, with --simgrid, SimGrid's replay of it.

Times are of the steps after step 0. Runs are made in turn, and each step keeps its least time over the repeats.
"""

import argparse
import itertools
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from numpy.typing import NDArray

from compare import tuned_cells
from markdown_table import print_head, print_row
from timed_case import ALL_ACTIVE, CORES, MILLISECONDS, Case, add_options, prepared

NO_SWEEP = f"--sweep-above={2**32 - 1}"  # Or else one core would sweep where several do not, and flatter them.
CUTS = ("metis", "curve", "grid")
EFFORT = re.compile(
    r"^Step (\d+), (\w+) active: work (\S+) ms a rank, busiest (\S+) .*; (\S+) MB sent, at most (\d+)", re.M
)
SUMMED = re.compile(r"^Summed .* has (\S+) times", re.M)


def layouts_of(options: argparse.Namespace) -> list[tuple[int, int]]:
    """Ranks and threads."""
    return [(1, 1), *((ranks, CORES // ranks) for ranks in options.splits or (1, CORES))]


def side_by_side(case: Case) -> float:
    """The seconds of a run on one core while every other core runs a copy: what the machine itself loses."""
    twins = [case.twin(f"copy-{core}") for core in range(CORES)]
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(lambda twin: twin.run(NO_SWEEP), twins))
    return float(np.mean([twin.log()[MILLISECONDS].sum() for twin in twins])) / 1e3


def cores(case: Case, options: argparse.Namespace) -> None:
    layouts = layouts_of(options)
    times: dict[tuple[int, int], list[NDArray[np.float64]]] = {layout: [] for layout in layouts}
    predictions: dict[tuple[int, int], list[float]] = {layout: [] for layout in layouts}
    for _ in range(options.repeats):
        case.run("--record")
        for ranks, threads in layouts:
            case.run(NO_SWEEP, ranks=ranks, threads=threads)
            times[ranks, threads].append(case.log()[MILLISECONDS] / 1e3)
            predictions[ranks, threads].append(float(case.predict(f"--ranks={ranks}", f"--threads={threads}")[0][2]))

    seconds = {layout: np.min(runs, axis=0).sum() for layout, runs in times.items()}
    print_head("Ranks", "Threads", "Seconds", "Efficiency", "Best whole run, s", "Simulated, s")
    for (ranks, threads), taken in seconds.items():
        efficiency = seconds[1, 1] / (taken * ranks * threads)
        whole, predicted = min(map(sum, times[ranks, threads])), min(predictions[ranks, threads])
        print_row(ranks, threads, f"{taken:.2f}", f"{efficiency:.0%}", f"{whole:.2f}", f"{predicted:.2f}")
    together = min(side_by_side(case) for _ in range(options.repeats))
    print(f"\n{CORES} separate runs at once are {min(map(sum, times[1, 1])) / together:.0%} efficient.")


def swift(case: Case, options: argparse.Namespace) -> None:
    plain, with_mpi = options.swift
    cells = tuned_cells(case.folder, [str(plain.resolve()), f"--threads={CORES}", "--pin", "--no-io", "--steps=4"])
    times: dict[tuple[int, int], list[NDArray[np.float64]]] = {layout: [] for layout in layouts_of(options)}
    for _ in range(options.repeats):
        for (ranks, threads), runs in times.items():
            peer = replace(case, starling=(plain if ranks == 1 else with_mpi).resolve())
            peer.run(*cells.options(), *(["--pin"] if ranks == 1 else []), ranks=ranks, threads=threads)
            runs.append(peer.log()[MILLISECONDS] / 1e3)

    seconds = {layout: np.min(runs, axis=0).sum() for layout, runs in times.items()}
    print_head("Ranks", "Threads", "SWIFT, s", "Efficiency")
    for (ranks, threads), taken in seconds.items():
        print_row(ranks, threads, f"{taken:.2f}", f"{seconds[1, 1] / (taken * ranks * threads):.0%}")


def serial(case: Case, options: argparse.Namespace) -> None:
    """Unlike the other studies, it includes step 0, and leaves wavefronts on."""
    said = case.run(*([ALL_ACTIVE] if options.all_active else []))
    alone, whole = (
        float(re.findall(rf"^ +{name} +(\S+) s", said, re.M)[0]) for name in ("between task graphs", "steps")
    )
    print_head("Steps, s", "Between task graphs", *(f"Amdahl's limit on {threads}" for threads in options.threads))
    limits = (1 / (1 + (threads - 1) * alone / whole) for threads in options.threads)
    print_row(whole, f"{alone / whole:.2%}", *(f"{limit:.0%}" for limit in limits))


def delay(case: Case, options: argparse.Namespace) -> None:
    case = replace(case, as_on_a_network=True)
    library = case.starling.with_name("libdelay.so")
    if not library.exists():  # The loader would only warn, and run without it.
        raise SystemExit(f"{library} is missing. Build with -DSTARLING_BENCHMARKS=ON.")
    times: dict[str, list[NDArray[np.float64]]] = {"": [], str(library): []}
    for _ in range(options.repeats):
        for preload, runs in times.items():
            case.run(ALL_ACTIVE, ranks=2, preload=preload)
            runs.append(case.log()[MILLISECONDS])
    plain, delayed = (np.min(runs, axis=0).mean() for runs in times.values())
    print_head("Full step, ms", "With the delay, ms", "Ratio")
    print_row(f"{plain:.1f}", f"{delayed:.1f}", f"{delayed / plain:.3f}")


def balance(case: Case, options: argparse.Namespace) -> None:
    """The first half of the run is left to the balancer, to learn the costs. The summed row has all steps."""
    print_head("Cut", "Active", "Steps", "Busiest / mean", "MB a step", "Most messages of a rank")
    for cut in options.cuts:
        flags = [f"--partition={cut}", "--verbose=2", *([ALL_ACTIVE] if options.all_active else [])]
        said = case.run(*flags, ranks=options.ranks)
        steps = EFFORT.findall(said)
        for pace in ("most", "some", "few"):
            if rows := [step[2:] for step in steps[len(steps) // 2 :] if step[1] == pace]:
                work, busiest, megabytes, messages = np.array(rows, float).T
                ratio = np.average(busiest, weights=work)
                print_row(cut, pace, len(rows), f"{ratio:.2f}", f"{megabytes.mean():.1f}", int(messages.max()))
        for summed in SUMMED.findall(said):
            print_row(cut, "summed", len(steps) - 1, summed, "", "")


def record_a_cycle(case: Case) -> None:
    """All steps up to the first that updates every particle again, which also solves the mesh."""
    longest = yaml.safe_load((case.folder / "params.yml").read_text())["TimeIntegration"]["dt_max"]
    replace(case, steps=10**9).run("--record", f"--param=TimeIntegration:time_end:{longest}", threads=CORES)


def model(case: Case, options: argparse.Namespace) -> None:
    twins = [case.twin(f"recording-{repeat}") for repeat in range(options.repeats)]
    if not options.recorded:
        for twin in twins:
            record_a_cycle(twin)
    recordings = [str(twin.folder) for twin in twins]
    network = ["2", "12.5"]
    simgrid = ["SimGrid, s"] if options.simgrid else []
    print(f"The cycle has {twins[0].log().shape[1]} steps.\n")
    print_head("Ranks", "Threads", "Simulated, s", "Efficiency", "Most active, s", "Some, s", "Few, s", *simgrid)
    alone = float(case.predict(*recordings, "--ranks=1")[0][2])
    for cores, threads in itertools.product(options.cores, options.threads):
        if cores % threads:
            continue
        layout = [f"--ranks={cores // threads}", f"--threads={threads}"]
        layout += [f"--latency={network[0]}", f"--bandwidth={network[1]}"]
        row = case.predict(*recordings, *layout, *(["--schedule=jobs"] if options.simgrid else []))[0]
        if options.simgrid:
            replay = [str(case.starling.with_name("simgrid_replay")), str(case.folder / "jobs"), *row[:2], *network]
            row.append(subprocess.check_output(replay, text=True).strip())
        print_row(*row[:3], f"{alone / (float(row[2]) * cores):.0%}", *row[5:])


def main() -> None:
    studies = {study.__name__: study for study in (cores, swift, serial, delay, balance, model)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=studies)
    add_options(parser)
    parser.add_argument("--case", choices=("uniform", "clustered", "box"), default="clustered")
    parser.add_argument("--particles", type=float, default=5e5)
    parser.add_argument("--steps", type=int, default=32)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--splits", type=int, nargs="+", help="for cores and swift: the ranks that share all cores")
    parser.add_argument("--swift", type=Path, nargs=2, metavar=("PATH", "MPI_PATH"), help="for swift: its two programs")
    parser.add_argument("--ranks", type=int, default=64, help="for balance")
    parser.add_argument("--cores", type=int, nargs="+", default=[32, 128, 512], help="for model")
    parser.add_argument(
        "--threads", type=int, nargs="+", default=[8, 16, 32, 64], help="of each rank, for serial and model"
    )
    parser.add_argument("--recorded", action="store_true", help="for model: play the last recordings in --workdir")
    parser.add_argument("--simgrid", action="store_true")
    parser.add_argument("--cuts", nargs="+", choices=CUTS, default=CUTS, help="for balance")
    parser.add_argument("--all-active", action="store_true", help="for serial and balance: make every step a full one")
    options = parser.parse_args()
    if options.study == "swift" and not options.swift:
        parser.error("swift needs --swift")
    if any(ranks < 1 or CORES % ranks for ranks in options.splits or ()):
        parser.error(f"each of --splits must divide the {CORES} cores")
    with prepared(options.case, options.particles, options.steps, options) as case:
        studies[options.study](case, options)


if __name__ == "__main__":
    main()
