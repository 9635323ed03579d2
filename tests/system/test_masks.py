"""The spatial index of a zoom: what a mask reads, and that other programs still open the file."""

from pathlib import Path

import h5py
import numpy as np
import pynbody
import pytest
import swiftsimio
import yt

from harness import make_case
from small_case import all_datasets, initial_conditions, settings, small_case, stored

FIRST, FINE = "snap_0000.hdf5", 32**3


def start(starling, directory: Path, *arguments: str, **how) -> Path:
    starling.simulate(make_case("zoom", directory, 32), "--steps=0", *arguments, **how)
    return directory / FIRST


@pytest.fixture(scope="module")
def zoom(starling, tmp_path_factory) -> Path:
    return start(starling, tmp_path_factory.mktemp("zoom"))


def masked(path: Path, low: np.ndarray, high: np.ndarray):
    mask = swiftsimio.mask(path)
    unit = mask.metadata.boxsize[0] / mask.metadata.boxsize[0].value
    mask.constrain_spatial([[a * unit, b * unit] for a, b in zip(low, high, strict=True)])
    return swiftsimio.load(path, mask=mask)


def ids_inside(path: Path, group: str, low: np.ndarray, high: np.ndarray) -> set[int]:
    offset = (stored(path, f"{group}/Coordinates") - low) % 100
    return set(stored(path, f"{group}/ParticleIDs")[(offset < high - low).all(axis=1)])


@pytest.mark.parametrize("centre", [(50, 50, 50), (47.3, 52.1, 48.8), (56, 44, 51)])
def test_a_small_mask_has_its_particles_and_few_others(zoom, centre):
    low, high = np.array(centre) - 0.6, np.array(centre) + 0.6
    read, wanted = masked(zoom, low, high).dark_matter.particle_ids.value, ids_inside(zoom, "PartType1", low, high)
    assert len(wanted) > 10
    assert wanted <= set(read)
    assert len(read) < FINE / 8


def test_a_mask_across_the_box_has_its_background(zoom):
    low, high = np.array([-20, 30, 40]), np.array([45, 48, 110])
    wanted = ids_inside(zoom, "PartType2", low, high)
    assert len(wanted) > 100
    assert wanted <= set(masked(zoom, low, high).boundary.particle_ids.value)


def test_no_cell_is_crowded_and_each_knows_its_extent(zoom):
    positions = stored(zoom, "PartType1/Coordinates")
    names = "Counts", "OffsetsInFile", "MinPositions", "MaxPositions"
    counts, offsets, lows, highs = (stored(zoom, f"Cells/{name}/PartType1") for name in names)
    assert counts.max() < 1000
    assert len(counts) < FINE / 100
    assert [*offsets, FINE] == [0, *np.cumsum(counts)]
    np.testing.assert_array_equal(lows[counts > 0], np.minimum.reduceat(positions, offsets[counts > 0]))
    np.testing.assert_array_equal(highs[counts > 0], np.maximum.reduceat(positions, offsets[counts > 0]))


@pytest.mark.parametrize("distributed", [0, 1])
def test_ranks_change_no_bit(starling, zoom, tmp_path, distributed):
    path = start(starling, tmp_path, *settings("Snapshots", distributed=distributed), ranks=3, threads=2)
    assert all_datasets(path) == all_datasets(zoom)


def test_yt_and_pynbody_load_it(zoom):
    assert len(yt.load(zoom).all_data()["PartType1", "particle_mass"]) == FINE
    assert len(pynbody.load(str(zoom))) == FINE + len(stored(zoom, "PartType2/Masses"))


def test_pynbody_takes_a_region_only_from_a_regular_grid(starling, zoom, tmp_path):
    region = pynbody.filt.Cuboid(49, 49, 49, 51, 51, 51)
    with pytest.raises(AssertionError):
        pynbody.load(str(zoom), take_region=region)
    regular = start(starling, tmp_path, *settings("Snapshots", split_cells=0))
    wanted = ids_inside(regular, "PartType1", np.full(3, 49), np.full(3, 51))
    assert wanted <= set(pynbody.load(str(regular), take_region=region)["iord"])


def test_splitting_ends_at_a_crowd_in_one_place(starling, tmp_path):
    case = small_case(tmp_path, dark=2000)
    with initial_conditions(case) as file:
        file["PartType1/Coordinates"][...] = 0.3
    starling.simulate(case, "--steps=0", *settings("Snapshots", split_cells=1))
    with h5py.File(case / FIRST) as file:
        assert file["Cells/Counts/PartType1"][:].max() == 2000
        assert file["Cells/Meta-data"].attrs["nr_cells"] == len(file["Cells/Centres"]) < 100
