"""Short runs with every physics switch on 2 ranks x 2 threads, each through a checkpoint and a restart.

They are meant for a sanitized build, named by STARLING: any report fails them.
"""

import numpy as np
import pytest

from harness import load_snapshot, snapshots
from restart_case import ON_EXIT, blast, universe
from small_case import initial_conditions, settings, small_case

pytestmark = pytest.mark.sanitizer


def with_stars_and_background(case):
    with initial_conditions(case) as file:
        count = len(file["PartType1/Masses"])
        for name in list(file["PartType1"]):
            values = file["PartType1"].pop(name)[:]
            for group, part in (
                ("PartType1", values[:-40]),
                ("PartType2", values[-40:-20]),
                ("PartType4", values[-20:]),
            ):
                file[f"{group}/{name}"] = part
        file["Header"].attrs["NumPart_Total"] = [count, count - 40, 20, 0, 20, 0]
    return case


def plane(directory):
    case = small_case(directory, side=10, periodic=True)
    with initial_conditions(case) as file:
        file["Header"].attrs["Dimension"] = 2
    return case


RUNS = {
    "cosmology": (
        lambda directory: with_stars_and_background(universe(directory, 8)),
        [
            "--stars",
            "--sweep-above=0",
            *settings("Gravity", softening_ratio_background=0.04),
            *settings("Snapshots", compression=1),
        ],
    ),
    "given_field": (
        lambda directory: blast(directory, 8),
        [
            *settings("SPH", scheme="gadget2", kernel="wendland-C2", h_min_ratio=0.1),
            *settings("Gravity", MAC="geometric"),
            *settings("Snapshots", distributed=1),
        ],
    ),
    "plane": (plane, settings("SPH", scheme="minimal", kernel="quintic-spline", use_mass_weighted_num_ngb=1)),
}


@pytest.mark.parametrize("name", RUNS)
def test_a_short_run_is_clean(starling, tmp_path, name):
    make, flags = RUNS[name]
    case = make(tmp_path)
    for more in (["--steps=0", *ON_EXIT], ["--restart"]):
        outcome = starling.simulate(case, *flags, *more, ranks=2, threads=2, timeout=600)
        assert "Sanitizer" not in outcome.output
        assert "runtime error" not in outcome.output
    assert len(snapshots(case)) > 1
    assert all(np.isfinite(values).all() for values in load_snapshot(snapshots(case)[-1]).values())
