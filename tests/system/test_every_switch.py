"""Short runs with every physics switch on 2 ranks x 2 threads, each through a checkpoint and a restart.

They are meant for a sanitized build, named by STARLING: any report fails them.
"""

import numpy as np
import pytest

from galaxy_case import MASS, species, uniform, write
from harness import load_snapshot, snapshots
from restart_case import ON_EXIT, blast, universe
from small_case import initial_conditions, settings, small_case
from starling_tools.common.setup import Particles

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


def test_galaxy_formation_is_clean(starling, tables, tmp_path):
    """Heavy black holes heat, nibble and merge, while gas forms stars that explode, and splits."""
    sections = {
        "EAGLEStarFormation": {"KS_normalisation": 1, "KS_high_density_exponent": 1.4},
        "EAGLEAGN": {"AGN_delta_T_K": 1e7},
    }
    sections |= {"EAGLEFeedback": {"SNII_sampled_delay": 0, "SNII_wind_delay_Gyr": 1e-5, "SNII_delta_T_K": 1e6}}
    sections |= {"SPH": {"particle_splitting": 1, "particle_splitting_mass_threshold": 0.9 * MASS}}
    flags = "--self-gravity --stars --cooling --star-formation --feedback --black-holes"
    setup = uniform(flags, 0.1, 4, atoms=1, side=6, **sections)
    places = setup.box[0] * np.array([[0.01, 0.5, 0.5], [0.99, 0.5, 0.5]])
    setup.black_holes = Particles(places, 0, 2 * MASS, more={"SubgridMasses": 2 * MASS})
    run_through_a_restart(starling, write(setup, tmp_path, tables), [])
    _, stars, holes = species(tmp_path)
    assert stars["NumberOfFeedbackEvents"].any()
    assert list(holes["NumberOfMergers"]) == [1]


@pytest.mark.parametrize("name", RUNS)
def test_a_short_run_is_clean(starling, tmp_path, name):
    make, flags = RUNS[name]
    run_through_a_restart(starling, make(tmp_path), flags)


def run_through_a_restart(starling, case, flags):
    for more in (["--steps=0", *ON_EXIT], ["--restart"]):
        outcome = starling.simulate(case, *flags, *more, ranks=2, threads=2, timeout=600)
        assert "Sanitizer" not in outcome.output
        assert "runtime error" not in outcome.output
    assert len(snapshots(case)) > 1
    assert all(np.isfinite(values).all() for values in load_snapshot(snapshots(case)[-1]).values())
