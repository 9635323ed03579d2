"""Run a case on each count of ranks and threads, and collect results.csv and scaling.png.

The same command again takes up what was interrupted, and collects what has finished since.
"""

import argparse
import hashlib
import json
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np

from starling_tools.arguments import between, whole
from starling_tools.campaign import results
from starling_tools.campaign.job import Job, jobs_in
from starling_tools.campaign.runners import Local, Runner, Slurm
from starling_tools.cases import CASES, check_size, size_for
from starling_tools.errors import UserError
from starling_tools.figures import save


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("case", help="a case of `ics`, or a directory with params.yml and flags, such as ./sod")
    add("directory", type=Path, nargs="?", default=Path("campaign"), help="where to write (default: %(default)s)")
    add("--ranks", type=whole(1), nargs="+", default=[1], metavar="R")
    add("--threads", type=whole(1), nargs="+", default=[1], metavar="T", help="of each rank")
    add("--particles", type=between(0, 1e15), metavar="N", help="of a case of `ics`; with --weak, for each core")
    add("--weak", action="store_true", help="grow the case with the cores")
    add("--steps", type=whole(0), metavar="N", help="end each run after step N")
    add("--sbatch", type=shlex.split, nargs="?", const=[], metavar="FLAGS", help="submit, as in --sbatch='-p short'")
    add("--launcher", type=shlex.split, metavar="WORDS", help="such as 'mpiexec -n {ranks}'; {threads} is replaced too")
    add("--starling", default="starling", metavar="PATH", help="the program")
    add("--retry", action="store_true", help="run failed jobs again")


def _size_of(job: Job, options: argparse.Namespace) -> int:
    case = CASES[options.case]
    return size_for(case, (options.particles or case.count(case.DEFAULT_SIZE)) * (job.cores if options.weak else 1))


def _flags_of(case: Path) -> list[str]:
    try:
        return (case / "flags").read_text(encoding="utf-8-sig").split()
    except UnicodeDecodeError:
        raise UserError(f"{case / 'flags'} is not UTF-8 text. Save it as such.") from None


def _check(jobs: set[Job], options: argparse.Namespace) -> None:
    if shutil.which(options.starling) is None:
        raise UserError(f"{options.starling} is not a program. Give its path with --starling.")
    if options.case in CASES:
        check_size(options.case, max(_size_of(job, options) for job in jobs))
    elif not all((Path(options.case) / name).is_file() for name in ("params.yml", "flags")):
        raise UserError(f"{options.case} is neither a directory with params.yml and flags, nor in {', '.join(CASES)}.")
    elif options.weak or options.particles:
        raise UserError("--weak and --particles need a case of `ics`, since a directory's size is fixed.")


def _open_campaign(options: argparse.Namespace) -> None:
    """Counts may be added later, but one table never mixes two problems."""
    problem = {"case": options.case, "particles": options.particles, "weak": options.weak, "steps": options.steps}
    if options.case not in CASES:
        case = Path(options.case).resolve()
        digest = hashlib.sha256((case / "params.yml").read_bytes()).hexdigest()[:12]
        problem |= {"case": str(case), "flags": _flags_of(case), "params.yml": digest}
    options.directory.mkdir(parents=True, exist_ok=True)
    path = options.directory / "campaign.json"
    if not path.exists():
        path.write_text(json.dumps(problem))
    if (held := path.read_text(errors="replace")) != json.dumps(problem):
        raise UserError(f"{options.directory} holds another campaign, of {held:.300}. Name another directory.")


def _case_of(job: Job, options: argparse.Namespace) -> Path:
    """Its directory, which is made if need be."""
    if options.case not in CASES:
        return Path(options.case)
    size = _size_of(job, options)
    directory = job.campaign / f"size-{size}"
    if not (directory / "flags").exists():  # which is written last
        CASES[options.case].build(size, np.random.default_rng(1)).write(directory)
    return directory


def _start(job: Job, runner: Runner, options: argparse.Namespace) -> None:
    program = Path(shutil.which(options.starling) or options.starling).absolute()
    launcher = [
        word.replace("{ranks}", str(job.ranks)).replace("{threads}", str(job.threads))
        for word in (runner.launcher(job, str(program)) if options.launcher is None else options.launcher)
    ]
    case = _case_of(job, options)
    flags = _flags_of(case) + ([] if options.steps is None else [f"--steps={options.steps}"])
    job.write(case, [*launcher, str(program)], flags)
    print(f"Starting {job.name}", flush=True)
    runner.start(job)


def _states(jobs: list[Job], runner: Runner) -> dict[Job, str]:
    held, ended = runner.held(jobs), {None: "interrupted", True: "done", False: "failed"}
    return {job: "queued" if job in held else ended[job.succeeded()] for job in jobs}


def run(options: argparse.Namespace) -> int:
    asked = {Job(options.directory, ranks, threads) for ranks in options.ranks for threads in options.threads}
    _check(asked, options)
    _open_campaign(options)
    runner: Runner = Local() if options.sbatch is None else Slurm(options.sbatch)
    jobs = sorted(asked | jobs_in(options.directory), key=lambda job: (job.threads, job.ranks))
    for job, state in _states(jobs, runner).items():
        if job in asked and (state == "interrupted" or (state == "failed" and options.retry)):
            _start(job, runner, options)

    states, figures = _states(jobs, runner), results.measure(jobs)
    results.write_table(options.directory / "results.csv", states, figures)
    print(options.directory / "results.csv")
    if figures:
        title = f"{'Weak' if options.weak else 'Strong'} scaling of {Path(options.case).absolute().name}"
        save(results.draw(title, figures), options.directory / "scaling.png")
    if queued := list(states.values()).count("queued"):
        print(f"{queued} job(s) are in the queue. Give the same command again to collect them.")
    lost = [job for job in jobs if states[job] in ("failed", "interrupted")]
    for job in lost:
        print(f"starling-tools: the job {job.name} is left out: {states[job]}. See {job.folder}/log.", file=sys.stderr)
    return 1 if lost else 0
