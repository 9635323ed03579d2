"""Where pages and workers really go, in an emulated machine with 4 NUMA nodes. Run by `./dev test-long`.

GUEST_KERNEL names the guest's Linux. Emulation says nothing about speed.
"""

import os
import re
import subprocess
from itertools import product

import pytest

from harness import REPOSITORY
from small_case import settings, small_case

pytestmark = pytest.mark.long

POLICIES = ["local", "first-touch", "interleave", "replicate"]
PLACEMENTS = [f"--memory={policy} {pages}" for policy, pages in product(POLICIES, ["--no-huge-pages", "--huge-pages"])]

# 16.8 MB of tables, which four nodes can share evenly in huge pages.
LOOKUP = "starling xs -s small -g 4385 -h 61600 -p 50 -l 4 -t 8"
POINT_MASS = " ".join(settings("PointMassPotential", mass=1e-6, position="[5,5,5]", timestep_mult=1))
SIMULATION = f"starling --external-gravity {POINT_MASS} --no-io -v 1 -n 0 -t 8 params.yml"


@pytest.fixture(scope="module")
def printed(starling, tmp_path_factory) -> dict[str, str]:
    """What each command printed, from one boot."""
    case = small_case(tmp_path_factory.mktemp("guest"), side=2, dark=1_000_000)
    commands = ["test_numa", *(f"{run} {placement}" for run, placement in product([LOOKUP, SIMULATION], PLACEMENTS))]
    script = "".join(f"echo '@@@ {command}'; {command}; echo status $?\n" for command in commands)
    (case / "guest.sh").write_text("set -f\n" + script)
    programs = [starling.path, starling.path.with_name("test_numa")]
    boot = [REPOSITORY / "tests" / "numa" / "in-guest", os.environ["GUEST_KERNEL"], *programs]
    console = subprocess.run(boot, cwd=case, stdout=subprocess.PIPE, text=True, errors="replace", check=True).stdout
    print(console)
    return dict(part.split("\n", 1) for part in console.split("@@@ ")[1:])


def shares(text: str, what: str) -> dict[str, float]:
    assert "status 0" in text, text
    assert "refuses" not in text
    line = re.search(rf"Pages of {what}: .*", text)[0]
    return {name: float(percent) for name, percent in re.findall(r"(node \d|in place|huge) ([\d.]+)%", line)}


def evenly_spread(found: dict[str, float]) -> float:
    return sum(min(found.get(f"node {node}", 0), 25) for node in range(4))


def test_arrays_and_workers_by_other_system_calls(printed):
    assert "status 0" in printed["test_numa"], printed["test_numa"]
    assert "SKIPPED" not in printed["test_numa"]


@pytest.mark.parametrize("what", ["tables", "index"])
@pytest.mark.parametrize("placement", PLACEMENTS)
def test_lookup_tables(printed, placement, what):
    text = printed[f"{LOOKUP} {placement}"]
    found = shares(text, what)
    assert "(Valid)" in text
    if "first-touch" in placement:
        assert found["node 0"] >= 95
    else:
        assert min(found["in place"], evenly_spread(found)) >= 95
    assert found["huge"] == 0 if "--no-huge-pages" in placement else found["huge"] >= 95


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_particles(printed, placement):
    found = shares(printed[f"{SIMULATION} {placement}"], "particles")
    if "first-touch" in placement:
        assert "in place" not in found  # Whichever worker fills a cell touches it.
    else:
        assert found["in place"] >= 95
        assert all(found[f"node {node}"] > 10 for node in range(4))
    assert found["huge"] == 0 if "--no-huge-pages" in placement else found["huge"] > 0
