#!/usr/bin/env python3
"""Run Starling and SWIFT in turn on the same files, and print their times and memory as a Markdown table.

Example: compare.py --swift PATH --tune --repeats 3

Times are whole runs, the shortest of the repeats. If the speed-up in CPU time differs, other work shared the cores.
Memory is the peak resident set; its ratio is Starling/SWIFT.
Runs to the end are judged by accept.py, and the exit status is 1 if Starling fails one. At other sizes and seeds
than the default, the marks are the scores of SWIFT's run.
"""

import argparse
import json
import math
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

WORKLOADS = Path(__file__).resolve().with_name("workloads")
REFERENCE = json.loads((WORKLOADS / "reference.json").read_text())["cases"]
DEFAULT_CASES = ["uniform", "sedov", "evrard", "plummer"]
DEFAULT_SEED = 1
SWIFT_SCHEMES = {"sphenix": "SPHENIX", "gadget2": "Gadget-2"}  # As its log names them.
INPUTS = ("ics.hdf5", "params.yml", "flags")
TABLES = ("coolingtables", "yieldtables", "photometry", "ps2020.hdf5")


class Failure(Exception):
    """A case could not be made or run."""


@dataclass(frozen=True)
class Cost:
    particles: int
    seconds: float
    cpu_seconds: float
    megabytes: float


@dataclass(frozen=True)
class Cells:
    """The two settings that decide SWIFT's speed."""

    top: int
    leaf: int

    def __str__(self) -> str:
        return f"{self.top}-{self.leaf}"

    def options(self) -> list[str]:
        return ["-P", f"Scheduler:max_top_level_cells:{self.top}", "-P", f"Scheduler:cell_split_size:{self.leaf}"]


def tool(name: str, *arguments: object) -> subprocess.CompletedProcess[str]:
    """Each tool gets a process of its own: a child's peak memory is never reported below its parent's."""
    command = [sys.executable, str(WORKLOADS / name), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def output_of(name: str, *arguments: object) -> str:
    result = tool(name, *arguments)
    if result.returncode != 0:
        raise Failure(result.stderr.strip().rpartition("\n")[2])
    return result.stdout


def measure(case: Path, name: str, command: list[str]) -> Cost:
    """Run `command` on the inputs in `case`, in its fresh subdirectory `name`."""
    directory = case / name
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    for file in (*INPUTS, *(table for table in TABLES if (case / table).exists())):
        (directory / file).symlink_to(Path("..") / file)
    costs = json.loads(output_of("measure.py", directory, "--", *command))
    print(f"{case.name}, {name}: {costs['wall_seconds']} s", file=sys.stderr)
    return Cost(costs["particles"], costs["wall_seconds"], costs["cpu_seconds"], costs["peak_rss_mb"])


def summary(costs: list[Cost]) -> Cost:
    return Cost(
        costs[0].particles,
        min(cost.seconds for cost in costs),
        min(cost.cpu_seconds for cost in costs),
        max(cost.megabytes for cost in costs),
    )


def given_cells(case: Path) -> Cells:
    section = yaml.safe_load((case / "params.yml").read_text())["Scheduler"]
    return Cells(section["max_top_level_cells"], section["cell_split_size"])


def tuned_cells(case: Path, swift: list[str]) -> Cells:
    """SWIFT's fastest leaf size, then its fastest top grid with that leaf. Settings that it dies on lose."""
    seconds: dict[Cells, float] = {}

    def fastest(candidates: list[Cells]) -> Cells:
        for cells in candidates:
            if cells not in seconds:
                try:
                    seconds[cells] = measure(case, f"tune-{cells}", swift + cells.options()).seconds
                except Failure as failure:
                    print(f"{case.name}, tune-{cells}: {failure}", file=sys.stderr)
                    seconds[cells] = math.inf
        return min(seconds, key=seconds.__getitem__)

    def climb(start: Cells, neighbours: Callable[[Cells], list[Cells]]) -> Cells:
        best = fastest(neighbours(start))
        return best if best == start else climb(best, neighbours)

    given = given_cells(case)
    # Beyond a plateau, gravity can have a second best, where nearly all pairs are summed directly.
    best = fastest([given, *(replace(given, leaf=leaf) for leaf in (50, 100, 200, 400, 3200))])
    best = climb(best, lambda at: [replace(at, leaf=leaf) for leaf in (at.leaf // 2, 2 * at.leaf)])
    return climb(best, lambda at: [replace(at, top=top) for top in (max(3, at.top // 2), 2 * at.top)])


def check_scheme(directory: Path, scheme: str) -> None:
    """SWIFT's scheme is fixed when it is built, and SPHENIX is much slower than Gadget-2."""
    said = re.search(r"Hydrodynamic scheme: (\S+)", (directory / "output.log").read_text())
    if said and said[1] != SWIFT_SCHEMES[scheme]:
        raise Failure(f"this SWIFT was built for {said[1]}; give one that was built for {SWIFT_SCHEMES[scheme]}")


def size_of(name: str, options: argparse.Namespace) -> int:
    default: int = REFERENCE[name]["size"]
    if options.particles is None:
        return default if options.size is None else int(options.size)
    run = REFERENCE[name].get("collisionless") or REFERENCE[name]["sphenix"]
    return round(default * math.cbrt(options.particles / run["cost"]["particles"]))


def verdict(name: str, directory: Path, *marks: object) -> str:
    result = tool("accept.py", name, directory, *marks)
    if result.returncode == 0:
        return "yes"
    print(f"{name}, {directory.name}:\n{result.stdout}{result.stderr}", file=sys.stderr)
    return "no"


def compare(name: str, workdir: Path, options: argparse.Namespace) -> dict[str, str]:
    """One row of the table."""
    case, size = workdir / name, size_of(name, options)
    output_of("make_case.py", name, case, "--size", size, "--seed", options.seed)
    shared = [f"--threads={options.threads}", *(["-n", str(options.steps)] if options.steps else [])]
    swift = [options.swift, *shared]
    trial = [*swift, *(["-n", str(options.tune_steps)] if options.tune_steps else [])]
    starling = [options.starling, *shared, "-P", f"SPH:scheme:{options.scheme}"]
    settings = {tuned_cells(case, trial) if options.tune else given_cells(case)}
    if options.tune_steps:
        settings.add(given_cells(case))  # The first steps of a run can be unlike the rest, and mislead the tuning.

    # In turn, so that a change in the machine's load falls on both.
    swift_runs: dict[Cells, list[Cost]] = {cells: [] for cells in settings}
    starling_runs = []
    for _ in range(options.repeats):
        for cells in list(swift_runs):
            try:
                swift_runs[cells].append(measure(case, f"swift-{cells}", swift + cells.options()))
            except Failure as failure:
                del swift_runs[cells]
                if not swift_runs:
                    raise
                print(f"{name}, swift-{cells}: {failure}", file=sys.stderr)
        starling_runs.append(measure(case, "starling", starling))
    cells = min(swift_runs, key=lambda cells: summary(swift_runs[cells]).seconds)
    theirs, ours = summary(swift_runs[cells]), summary(starling_runs)
    swift_run = case / f"swift-{cells}"
    check_scheme(swift_run, options.scheme)

    has_reference = size == REFERENCE[name]["size"] and options.seed == DEFAULT_SEED
    marks = ("--scheme", options.scheme) if has_reference else ("--against", swift_run)
    return {
        "Case": name,
        "Particles": f"{ours.particles:,}",
        "SWIFT s": f"{theirs.seconds:.2f}",
        "Starling s": f"{ours.seconds:.2f}",
        "Speed-up": f"{theirs.seconds / ours.seconds:.2f}",
        "In CPU time": f"{theirs.cpu_seconds / ours.cpu_seconds:.2f}",
        "SWIFT MB": f"{theirs.megabytes:.0f}",
        "Starling MB": f"{ours.megabytes:.0f}",
        "Memory ratio": f"{ours.megabytes / theirs.megabytes:.2f}",
        "SWIFT accepted": verdict(name, swift_run, *marks) if has_reference and not options.steps else "-",
        "Starling accepted": verdict(name, case / "starling", *marks) if not options.steps else "-",
        "SWIFT top cells, leaf": f"{cells.top}, {cells.leaf}",
    }


def table(rows: list[dict[str, str]]) -> str:
    widths = {title: max(len(title), *(len(row[title]) for row in rows)) for title in rows[0]}
    header = {title: title for title in widths}
    rule = {title: "-" * width for title, width in widths.items()}
    lines = (" | ".join(row[title].rjust(widths[title]) for title in widths) for row in (header, rule, *rows))
    return "\n".join(f"| {line} |" for line in lines)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def program(text: str) -> str:
    found = shutil.which(text)
    if found is None:
        raise argparse.ArgumentTypeError(f"{text} is not a program")
    return found


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--swift", type=program, required=True, metavar="PATH", help="a SWIFT binary built for --scheme")
    add("--starling", type=program, default=str(WORKLOADS.parents[1] / "build/bin/starling"), metavar="PATH")
    add("--cases", nargs="+", choices=REFERENCE, default=DEFAULT_CASES, metavar="CASE", help="default: %(default)s")
    add("--scheme", choices=SWIFT_SCHEMES, default="sphenix")
    sizes = parser.add_mutually_exclusive_group()
    sizes.add_argument("--size", type=positive, help="linear resolution, as for make_case.py")
    sizes.add_argument("--particles", type=positive, help="size each case to about this many particles")
    add("--seed", type=positive, default=DEFAULT_SEED, help="of the cases that are random")
    add("--steps", type=positive, help="stop after this many steps")
    add("--threads", type=positive, default=1)
    add("--repeats", type=positive, default=1)
    add("--tune", action="store_true", help="first run SWIFT with six or more cell settings, and keep its best")
    add(
        "--tune-steps",
        type=positive,
        help="stop those trials after this many steps; the winner then races the case's own settings",
    )
    add("--workdir", type=Path, help="keep the runs here; otherwise they are deleted unless one fails")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    workdir = options.workdir or Path(tempfile.mkdtemp(prefix="starling-compare-"))
    rows = []
    for name in options.cases:
        try:
            rows.append(compare(name, workdir, options))
        except Failure as failure:
            print(f"{name}: {failure}", file=sys.stderr)
    if rows:
        print(table(rows))
    if len(rows) < len(options.cases) or any(row["Starling accepted"] == "no" for row in rows):
        print(f"The runs are in {workdir}", file=sys.stderr)
        return 1
    if options.workdir is None:
        shutil.rmtree(workdir)
    return 0


if __name__ == "__main__":
    sys.exit(main())
