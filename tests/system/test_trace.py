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


def test_computing_tasks_run_while_messages_are_in_flight(traces):
    """The ranks share a clock, so a message is in flight whenever more have been sent than received."""
    overlapping = 0
    for sender, receiver in (traces, traces[::-1]):
        sent = sorted(task["ts"] for task in tasks(sender, {"send"}))
        received = sorted(task["ts"] for task in tasks(receiver, {"receive"}))
        flights = list(zip(sent, received, strict=True))
        overlapping += sum(any(start < task["ts"] < end for start, end in flights) for task in tasks(sender, COMPUTING))
    assert overlapping > 0
