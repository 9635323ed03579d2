"""The haloes of a catalogue against sums over all particles, and the commands for a snapshot alone."""

import h5py
import numpy as np
import pytest

from harness import load_snapshot, snapshots
from restart_case import the_error
from small_case import all_datasets, header, settings
from starling_tools.cli import main
from starling_tools.common import lattice
from starling_tools.plot import statistics

SIDE = 30.0


@pytest.fixture(scope="module")
def box(starling, tmp_path_factory):
    directory = tmp_path_factory.mktemp("box")
    assert main(["ics", "box", str(directory), "--size=16", f"--side={SIDE}", "--snapshots=4", "--fixed"]) == 0
    log = starling.simulate(directory, *settings("Cosmology", a_end=0.8), threads=2).stdout
    (directory / "log").write_text(log)
    return directory


def everything(snapshot, field):
    fields = load_snapshot(snapshot)
    return np.concatenate([fields[f"PartType{kind}/{field}"] for kind in (0, 1)], dtype=float)


def groups_in(path):
    with h5py.File(path) as file:
        return {name: values[:] for name, values in file["Groups"].items()}


def test_haloes_equal_sums_over_all_particles(box):
    snapshot, groups = box / "snap_0004.hdf5", groups_in(box / "groups_0004.hdf5")
    position, velocity, mass, potential, ids, membership = (
        everything(snapshot, name)
        for name in ("Coordinates", "Velocities", "Masses", "Potentials", "ParticleIDs", "FOFGroupIDs")
    )
    universe = header(snapshot, "Cosmology")
    critical, mean = (0.8**3 * universe[f"{name} density [internal units]"][0] for name in ("Critical", "Mean matter"))
    assert len(groups["GroupIDs"]) > 5
    for row, number in enumerate(groups["GroupIDs"]):
        (members,) = np.nonzero(membership == number)
        bound = members[potential[members].argmin()]
        assert groups["MostBoundParticleIDs"][row] == ids[bound]
        np.testing.assert_array_equal(groups["MostBoundPositions"][row], position[bound])
        np.testing.assert_allclose(groups["Velocities"][row], np.average(velocity[members], 0, mass[members]))

        distance = np.linalg.norm(lattice.nearest_image(position - position[bound], SIDE), axis=1)
        order = np.argsort(distance)
        enclosed = np.cumsum(mass[order])
        for name, density in ("200Crit", 200 * critical), ("200Mean", 200 * mean), ("500Crit", 500 * critical):
            radii = np.cbrt(enclosed / (4 / 3 * np.pi * density))
            crossings = (distance[order] <= radii) & (radii < np.append(distance[order][1:], np.inf))
            nearest = np.abs(enclosed[crossings] - groups[f"Masses{name}"][row]).argmin()
            assert groups[f"Masses{name}"][row] == pytest.approx(enclosed[crossings][nearest], rel=1e-12)
            assert groups[f"Radii{name}"][row] == pytest.approx(radii[crossings][nearest], rel=1e-12)
            assert not (crossings & (enclosed > groups["Masses"][row] / 8))[: np.flatnonzero(crossings)[nearest]].any()
    assert np.median(groups["Masses200Mean"] / groups["Masses"]) == pytest.approx(0.9, abs=0.2)


@pytest.mark.parametrize(("ranks", "threads"), [(1, 1), (2, 2), (5, 1)])
def test_a_snapshot_alone_gives_the_runs_catalogue_and_spectrum(starling, box, tmp_path, ranks, threads):
    for command in "groups", "power":
        outcome = starling(tmp_path, command, str(box / "snap_0004.hdf5"), ranks=ranks, threads=threads)
        assert outcome.status == 0, outcome.output
    assert all_datasets(tmp_path / "groups_of_snap_0004.hdf5") == all_datasets(box / "groups_0004.hdf5")
    found, expected = tmp_path / "power_of_snap_0004/power_matter_0000.txt", box / "power_spectra/power_matter_0004.txt"
    np.testing.assert_allclose(np.loadtxt(found), np.loadtxt(expected), rtol=1e-7)
    assert "exists" in the_error(starling(tmp_path, "groups", str(box / "snap_0004.hdf5"), ranks=ranks), 2)


def test_a_snapshot_without_potentials_has_its_spheres_about_the_centres_of_mass(starling, box, tmp_path):
    (tmp_path / "bare.hdf5").write_bytes((box / "snap_0004.hdf5").read_bytes())
    with h5py.File(tmp_path / "bare.hdf5", "r+") as file:
        del file["PartType0/Potentials"], file["PartType1/Potentials"]
    assert starling(tmp_path, "groups", "bare.hdf5", "-P", "FOF:min_group_size:50", "-o", "out.hdf5").status == 0
    groups = groups_in(tmp_path / "out.hdf5")
    assert "MostBoundParticleIDs" not in groups
    assert groups["Sizes"].min() >= 50
    offsets = lattice.nearest_image(everything(box / "snap_0004.hdf5", "Coordinates") - groups["Centres"][0], SIDE)
    inside = np.linalg.norm(offsets, axis=1) <= groups["Radii200Mean"][0]
    assert groups["Masses200Mean"][0] == pytest.approx(everything(box / "snap_0004.hdf5", "Masses")[inside].sum())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("groups ics.hdf5", "not a snapshot"),
        ("power groups_0004.hdf5", "not a snapshot"),
        ("power missing.hdf5", "missing.hdf5"),
        ("groups snap_0004.hdf5 -P FOF:min_size:3", "FOF:min_group_size"),
        ("power snap_0004.hdf5 -P PowerSpectrum:grid_side_length:2", "from 8"),
    ],
)
def test_bad_input_to_a_command_gets_one_error(starling, box, words, cause):
    assert cause in the_error(starling(box, *words.split(), ranks=2), 2)
    assert list(box.glob("*_of_*")) == []


def test_early_power_is_that_of_linear_theory_and_is_drawn_beside_it(box):
    _, k, power, noise = np.loadtxt(box / "power_spectra/power_matter_0000.txt", unpack=True)
    assert (power > 0).all()
    assert not noise.any()
    first, theory, *_ = statistics.draw_spectra(statistics.spectra_in([box / "power_spectra"])).axes[0].lines
    np.testing.assert_array_equal(first.get_xdata(), k)
    np.testing.assert_allclose(power[:5], theory.get_ydata()[:5], rtol=0.1)
    assert np.loadtxt(box / "power_spectra/power_matter_0004.txt")[-1, 3] > 0


def test_the_mass_function_is_drawn_near_sheth_and_tormens(box):
    counted, theory, _ = statistics.draw_mass_function([box / "groups_0004.hdf5"]).axes[0].lines
    assert counted.get_ydata()[-1] == pytest.approx(theory.get_ydata()[0], rel=0.4)
    assert main(["plot", str(box / "power_spectra")]) == main(["plot", *map(str, box.glob("groups_0*"))]) == 0
    assert all((box / name).stat().st_size > 10_000 for name in ("power_spectra.png", "mass_function.png"))


def test_the_log_has_the_redshift_and_each_snapshot_and_no_hardware(box):
    log = (box / "log").read_text()
    assert " z 49.000 " in log
    assert "Snapshot of redshift 0.250 in snap_0004.hdf5" in log
    assert log.count("Snapshot of") == len([path for path in snapshots(box) if "snap" in path.name])
    assert not any(word in log for word in ("Electricity", "Steals", "Pages"))
