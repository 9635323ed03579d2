"""`starling-tools ics zoom` and `ics glass`, and the pictures of a zoom."""

import h5py
import numpy as np
import pytest
from scipy.spatial import KDTree

from harness import load_snapshot
from starling_tools.cases import zoom
from starling_tools.cli import main
from starling_tools.common import lattice
from starling_tools.plot import maps
from starling_tools.plot.snapshot import Snapshot


def test_a_zooms_displacements_converge_on_its_peak():
    """Within a Gaussian window, the linear contrast is minus the divergence of the displacement."""
    side, a = zoom.MODEL.side / 8, zoom.MODEL.a_begin
    sites = lattice.cubic((32,) * 3, side / 32) - side / 2
    shift = zoom.build(32, np.random.default_rng(4)).dark_matter.position - 50 - sites
    window = np.exp(-0.5 * (sites**2).sum(axis=1) / (side / 8) ** 2)
    contrast = -np.average((shift * sites).sum(axis=1), weights=window) / (side / 8) ** 2
    assert contrast / zoom.MODEL.universe.growth(a) == pytest.approx(2.5, rel=0.1)


def test_a_zoom_forms_a_clean_halo_which_its_picture_frames(starling, tmp_path):
    assert main(["ics", "zoom", str(tmp_path), "--size=16", "--snapshots=1"]) == 0
    starling.simulate(tmp_path, threads=2)
    fields = load_snapshot(tmp_path / "snap_0001.hdf5")
    assert (fields["PartType1/FOFGroupIDs"] == 1).sum() > 200
    assert (fields["PartType2/FOFGroupIDs"] == 1).sum() < 3

    snapshot = Snapshot(tmp_path / "snap_0001.hdf5")
    assert [part.name for part in snapshot.matter] == ["Dark matter"]
    assert 5 < maps.usual_sides(snapshot, snapshot.centre)[0] < 3 * zoom.MODEL.side / 8
    both = Snapshot(snapshot.path, ["background", "dark"])
    assert maps.usual_sides(both, both.centre).tolist() == [100] * 3
    assert main(["plot", str(snapshot.path), "--types=2,DM"]) == 0
    assert main(["plot", str(snapshot.path), "--types=stars"]) == 2


@pytest.mark.parametrize(
    ("name", "group", "size", "dimension"),
    [("glassCube_16.hdf5", 0, 16, 3), ("glassPlane_48", 0, 48, 2), ("gravity_glassCube_12.hdf5", 1, 12, 3)],
)
def test_a_glass_is_even_and_no_lattice(tmp_path, name, group, size, dimension):
    assert main(["ics", "glass", str(tmp_path / name)]) == 0
    assert main(["ics", "glass", str(tmp_path / name)]) == 2
    with h5py.File((tmp_path / name).with_suffix(".hdf5")) as file:
        position, h = (file[f"PartType{group}/{field}"][:] for field in ("Coordinates", "SmoothingLength"))
    assert position.shape == (size**dimension, 3)
    assert not position[:, dimension:].any()
    assert h.mean() * size == pytest.approx(1.2348, rel=0.01)
    assert h.std() * dimension < 0.01 * h.mean()
    assert KDTree(position, boxsize=1).query(position, 2)[0][:, 1].min() > 0.7 / size
    assert np.abs(np.exp(2j * np.pi * size * position[:, :dimension]).mean(axis=0)).max() < 0.1
