"""`starling topology` on a machine that hwloc makes up."""

import json
from collections import Counter

import pytest

TWO_NODES = {"HWLOC_SYNTHETIC": "package:2 numa:1 core:4 pu:2"}


@pytest.fixture
def topology(starling, tmp_path):
    return lambda *options, threads=None: starling(tmp_path, "topology", *options, threads=threads, env=TWO_NODES)


def report(outcome) -> dict:
    assert outcome.status == 0, outcome.output
    return json.loads(outcome.stdout)


def test_by_default_each_core_has_one_worker(topology):
    found = report(topology("--json"))
    assert (found["numa_nodes"], found["cores"], found["pus"]) == (2, 8, 16)
    assert sorted(worker["core"] for worker in found["workers"]) == list(range(8))


@pytest.mark.parametrize(
    ("pinning", "per_node"), [("equal", {0: 3, 1: 3}), ("compact", {0: 4, 1: 2}), ("none", {None: 6})]
)
def test_pinning_sets_the_workers_on_each_node(topology, pinning, per_node):
    workers = report(topology("--json", f"--pinning={pinning}", threads=6))["workers"]
    assert Counter(worker["numa_node"] for worker in workers) == per_node


def test_the_table_agrees_with_the_json(topology):
    lines = topology("--stealing=local-only", threads=3).stdout.splitlines()
    assert "stealing: local-only" in lines[1]
    workers = report(topology("--json", threads=3))["workers"]
    expected = [[number, worker["numa_node"], worker["core"], worker["pu"]] for number, worker in enumerate(workers)]
    assert [[int(word) for word in line.split()] for line in lines[-3:]] == expected


@pytest.mark.parametrize("option", ["--pinning=scatter", "--stealing=never", "--threads=0"])
def test_a_bad_option_is_refused_by_name(topology, option):
    outcome = topology(option)
    assert outcome.status == 2
    assert option.split("=")[0] in outcome.stderr
