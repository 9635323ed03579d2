"""The traces of a run, by rank."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from starling_tools.common.arrays import Floats
from starling_tools.errors import UserError


class Span(NamedTuple):
    """Times are in milliseconds."""

    name: str
    start: float
    end: float
    worker: int = 0
    stolen: bool = False


@dataclass
class Rank:
    ranks: int = 1  # In the whole run.
    workers: int = 0
    tasks: list[Span] = field(default_factory=list)
    waits: list[Span] = field(default_factory=list)  # For messages.
    steps: dict[int, Span] = field(default_factory=dict)
    active: dict[int, int] = field(default_factory=dict)
    cells: dict[int, Floats] = field(default_factory=dict)  # By the step that made them: low and high corners.
    length_unit: float = 1.0
    complete_until: float = np.inf  # Later spans may have been dropped.

    def during(self, step: int) -> tuple[list[Span], list[Span]]:
        """The step's tasks and waits."""
        _, start, end, *_ = self.steps[step]
        tasks, waits = ([span for span in spans if start <= span.start < end] for spans in (self.tasks, self.waits))
        return tasks, waits

    def cells_at(self, step: int) -> Floats:
        return self.cells[max(made for made in self.cells if made <= step)]


def _parse(trace: dict[str, Any]) -> Rank:
    rank, begun = Rank(), {}
    for record in trace["traceEvents"]:
        name, details, start = record["name"], record.get("args", {}), record.get("ts", 0) / 1e3
        end = start + record.get("dur", 0) / 1e3
        match record["ph"], record.get("cat"):
            case "M", _:
                rank.workers += details["name"].startswith("worker")
            case "X", "task":
                rank.tasks.append(Span(name, start, end, record["tid"], "stolen_from" in details))
            case "X", "mark":
                step, rank.ranks = details["step"], details["ranks"]
                rank.steps[step], rank.active[step] = Span(name, start, end), details["active"]
                if "cells" in details:
                    rank.cells[step], rank.length_unit = (
                        np.reshape(details["cells"], (-1, 2, 3)),
                        details["length_unit"],
                    )
            case "b", _:
                begun[record["id"]] = start
            case "e", _:
                rank.waits.append(Span(name, begun.pop(record["id"]), start))
    if trace["otherData"]["dropped"]:
        rank.complete_until = min({task.worker: task.end for task in rank.tasks}.values())
    return rank


def _read_rank(path: Path) -> Rank:
    if not path.exists():
        raise UserError(f"{path} does not exist. Run starling with --trace.")
    try:
        rank = _parse(json.loads(path.read_bytes()))
    except (ValueError, LookupError, TypeError, AttributeError):
        rank = Rank()
    if not rank.steps:
        raise UserError(f"{path} is not a whole trace of a simulation. Run starling with --trace.")
    return rank


def read(directory: Path) -> list[Rank]:
    """Rank 0 says how many there are, since an earlier run may have left more files."""
    first = _read_rank(directory / "trace_0.json")
    return [first] + [_read_rank(directory / f"trace_{rank}.json") for rank in range(1, first.ranks)]


def whole_steps(ranks: list[Rank]) -> list[int]:
    """Those of which every rank has every span."""
    kept = [{step for step, span in rank.steps.items() if span.end <= rank.complete_until} for rank in ranks]
    return sorted(set.intersection(*kept))
