"""What --trace shows of a run on two ranks."""

import json

import pytest

from harness import make_case

COMPUTING = {"density", "force", "M2L, L2L, L2P", "P2P"}


@pytest.fixture(scope="module")
def traces(starling, tmp_path_factory) -> list[list[dict]]:
    directory = make_case("evrard", tmp_path_factory.mktemp("trace"), 20)
    starling.simulate(directory, "--trace", "--steps=4", "--no-io", ranks=2)
    return [json.loads((directory / f"trace_{rank}.json").read_text())["traceEvents"] for rank in range(2)]


def tasks(trace: list[dict], names: set[str]) -> list[dict]:
    return [record for record in trace if record["ph"] == "X" and record["name"] in names]


def test_both_ranks_run_every_kind_of_task(traces):
    kinds = COMPUTING | {"send", "receive", "kick"}
    for trace in traces:
        assert {task["name"] for task in tasks(trace, kinds)} == kinds


def test_computing_tasks_hide_most_of_the_traffic(traces):
    """The ranks share a clock, so a message is in flight whenever more have been sent than received."""
    hidden = []
    for sender, receiver in (traces, traces[::-1]):
        sent = sorted(task["ts"] for task in tasks(sender, {"send"}))
        received = sorted(task["ts"] for task in tasks(receiver, {"receive"}))
        starts = [task["ts"] for task in tasks(sender, COMPUTING)]
        hidden += [any(begin < start < end for start in starts) for begin, end in zip(sent, received, strict=True)]
    # About a third of the messages are the plan's, ahead of any computing.
    assert len(hidden) > 80
    assert sum(hidden) > 0.45 * len(hidden)
