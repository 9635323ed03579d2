"""Snapshots and logs: their contents, their times, and that other programs read them."""

from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import case_flags, load_snapshot, snapshots
from small_case import all_datasets, initial_conditions, small_case, stored

SIDE, DARK = 20, 300  # Enough particles for an index of several cells.
FIRST, LAST = "snap_0000.hdf5", "snap_0001.hdf5"

# Each dataset's unit in CGS, given internal units of 4 g, 2 cm and 8 cm/s.
IN_CGS = {"Coordinates": 2, "Velocities": 8, "Masses": 4, "Densities": 0.5, "InternalEnergies": 64}


def mixed_case(directory: Path) -> Path:
    small_case(directory, SIDE, DARK)
    with initial_conditions(directory) as file:
        file.create_group("ICs_parameters").attrs["seed"] = 7
    return directory


@pytest.fixture(scope="module")
def run(starling, tmp_path_factory) -> Path:
    directory = mixed_case(tmp_path_factory.mktemp("run"))
    starling.simulate(directory)
    return directory


def times(directory: Path) -> list[float]:
    result = []
    for path in snapshots(directory):
        with h5py.File(path) as file:
            result.append(file["Header"].attrs["Time"][0])
    return result


def test_the_first_snapshot_holds_the_initial_conditions(run):
    fields = load_snapshot(run / FIRST)
    for group in ("PartType0", "PartType1"):
        for name in ("Coordinates", "Velocities", "Masses", "ParticleIDs"):
            np.testing.assert_array_equal(fields[f"{group}/{name}"], stored(run / "ics.hdf5", f"{group}/{name}"))
    with h5py.File(run / FIRST) as file:
        assert file["Header"].attrs["NumPart_Total"].tolist() == [SIDE**3, DARK, 0, 0, 0, 0, 0]
        assert file["Header"].attrs["FormatVersion"].tolist() == [1]
        assert file["Parameters"].attrs["SPH:scheme"] == b"sphenix"
        assert file["ICs_parameters"].attrs["seed"] == 7


@pytest.mark.parametrize("group", ["PartType0", "PartType1"])
def test_the_cell_index_is_exact(run, group):
    positions = stored(run / LAST, f"{group}/Coordinates")
    counts, offsets, lows, highs = (
        stored(run / LAST, f"Cells/{name}/{group}")
        for name in ("Counts", "OffsetsInFile", "MinPositions", "MaxPositions")
    )
    assert np.count_nonzero(counts) == 8
    assert [*offsets, len(positions)] == [0, *np.cumsum(counts)]
    for cell, centre in enumerate(stored(run / LAST, "Cells/Centres")):
        inside = positions[offsets[cell] : offsets[cell] + counts[cell]]
        assert np.abs(inside - centre).max() <= 0.25
        np.testing.assert_array_equal([lows[cell], highs[cell]], [inside.min(axis=0), inside.max(axis=0)])


@pytest.mark.parametrize(("ranks", "gzip"), [(3, 0), (2, 4)])
def test_neither_ranks_nor_compression_change_a_bit_or_the_order(starling, run, tmp_path, ranks, gzip):
    starling.simulate(mixed_case(tmp_path), "-P", f"Snapshots:compression:{gzip}", ranks=ranks)
    assert all_datasets(tmp_path / LAST) == all_datasets(run / LAST)
    assert (tmp_path / "statistics.txt").read_text() == (run / "statistics.txt").read_text()
    with h5py.File(tmp_path / LAST) as file:
        assert file["PartType0/Masses"].compression_opts == (gzip or None)


def test_a_snapshot_that_is_written_in_batches_of_fields_is_whole(starling, run, tmp_path):
    """Its gas takes over 8 MB."""
    starling.simulate(small_case(tmp_path, 50), "--steps=0", ranks=2)
    fields = load_snapshot(tmp_path / FIRST)
    gas_of_one_batch = {name for name in load_snapshot(run / FIRST) if name.startswith("PartType0")}
    assert fields.keys() == gas_of_one_batch
    for name in ("Coordinates", "Velocities", "Masses", "ParticleIDs"):
        np.testing.assert_array_equal(fields[f"PartType0/{name}"], stored(tmp_path / "ics.hdf5", f"PartType0/{name}"))
    heat = fields["PartType0/Densities"] * fields["PartType0/InternalEnergies"]
    np.testing.assert_allclose(fields["PartType0/Pressures"], 2 / 3 * heat, rtol=1e-5)


def test_ranks_without_particles_write_too(starling, tmp_path):
    case = small_case(tmp_path, dark=2)
    (case / "flags").write_text("--self-gravity")
    starling.simulate(case, "-P", "Snapshots:compression:1", "-P", "InitialConditions:type_map:[-1]", ranks=3)
    assert load_snapshot(case / LAST)["PartType1/ParticleIDs"].tolist() == [513, 514]


def test_snapshot_units_and_folder(starling, run, tmp_path):
    overrides = [f"--param=Snapshots:Unit{name}_in_cgs:1" for name in ("Mass", "Length", "Velocity")]
    starling.simulate(mixed_case(tmp_path), "-P", "Snapshots:subdir:out/cgs", *overrides)
    assert sorted(path.name for path in (tmp_path / "out/cgs").iterdir()) == [FIRST, LAST]
    assert times(tmp_path / "out/cgs") == [0, 0.003 * 2 / 8]
    for name, factor in IN_CGS.items():
        path = f"PartType0/{name}"
        np.testing.assert_array_equal(stored(tmp_path / "out/cgs" / LAST, path), factor * stored(run / LAST, path))


def test_output_times(starling, tmp_path):
    case = small_case(tmp_path)
    (case / "times.txt").write_text("# Time\n0.0005\n0.003\n")
    listed = ["-P", "Statistics:output_list_on:1", "-P", "Statistics:output_list:times.txt"]
    starling.simulate(case, "-P", "Snapshots:delta_time:0.001", *listed)
    assert times(case) == [0, 0.001, 0.002, 0.003]
    assert np.loadtxt(case / "statistics.txt")[:, 1].tolist() == [0.0005, 0.003]


@pytest.mark.parametrize(("flags", "written"), [([], [0]), (["--no-io"], [])])
def test_a_step_limit_takes_one_more_step_and_writes_no_final_snapshot(starling, tmp_path, flags, written):
    starling.simulate(small_case(tmp_path), "-n", "3", "-P", "TimeIntegration:dt_max:1e-4", *flags)
    steps = np.loadtxt(tmp_path / "timesteps.txt")
    assert steps.shape == (5, 15)
    assert steps[:, 0].tolist() == [0, 1, 2, 3, 4]
    assert times(tmp_path) == written


def test_statistics_are_the_sums_over_the_snapshot(run):
    fields = {name: values.astype(float) for name, values in load_snapshot(run / LAST).items()}
    mass, x, v, potential = (
        np.concatenate([fields[f"PartType0/{name}"], fields[f"PartType1/{name}"]])
        for name in ("Masses", "Coordinates", "Velocities", "Potentials")
    )
    gas = fields["PartType0/Masses"]
    expected = np.zeros(40)
    expected[1:7] = [0.003, 1, 0, mass.sum(), gas.sum(), mass.sum() - gas.sum()]
    expected[13:16] = [mass @ (v**2).sum(axis=1) / 2, gas @ fields["PartType0/InternalEnergies"], mass @ potential / 2]
    expected[17] = gas @ fields["PartType0/Entropies"]
    expected[18:27] = [*(mass @ x / mass.sum()), *(mass @ v), *(mass @ np.cross(x, v))]
    np.testing.assert_allclose(np.loadtxt(run / "statistics.txt")[-1, 1:], expected[1:], rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize("unit", [1e-50, 1e50])
def test_values_beyond_single_precision_are_stored_as_doubles(starling, tmp_path, unit):
    starling.simulate(small_case(tmp_path), "-P", f"Snapshots:UnitMass_in_cgs:{unit}", ranks=3)
    fields = load_snapshot(tmp_path / "snap_0001.hdf5")
    np.testing.assert_allclose(fields["PartType0/Masses"], 2.0**-9 * 4 / unit, rtol=1e-12)
    assert fields["PartType0/Velocities"].dtype == np.float32


def test_an_error_on_one_rank_ends_them_all(starling, tmp_path):
    case = small_case(tmp_path)
    (case / FIRST).mkdir()  # Rank 0 alone finds that it cannot give the snapshot its name.
    outcome = starling(case, *case_flags(case), "params.yml", ranks=3, timeout=60)
    assert outcome.status == 1
    assert outcome.stderr.count("starling: error:") == 1
    assert [path.name for path in case.glob("snap*")] == [FIRST]


def assert_reads_as_stored(run: Path, in_cgs: dict[str, np.ndarray]) -> None:
    for name, values in in_cgs.items():
        expected = IN_CGS[name] * stored(run / LAST, f"PartType0/{name}")
        np.testing.assert_allclose(np.asarray(values), expected, rtol=1e-6, err_msg=name)


def test_swiftsimio_reads_it_whole_and_by_region(run):
    swiftsimio = pytest.importorskip("swiftsimio")
    assert swiftsimio.validate_file(run / LAST)
    gas = swiftsimio.load(run / LAST).gas
    values = (gas.coordinates, gas.velocities, gas.masses, gas.densities, gas.internal_energies)
    assert_reads_as_stored(run, {name: array.in_cgs() for name, array in zip(IN_CGS, values, strict=True)})

    mask = swiftsimio.mask(run / LAST)
    mask.constrain_spatial([[0.1 * side, 0.4 * side] for side in mask.metadata.boxsize])
    octant = (gas.coordinates.value < 0.5).all(axis=1)
    subset = swiftsimio.load(run / LAST, mask=mask).gas.particle_ids.value
    np.testing.assert_array_equal(subset, gas.particle_ids.value[octant])


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) >= "2.4.0", reason="yt 4.4 needs an older NumPy")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_yt_reads_it(run):
    data = pytest.importorskip("yt").load(run / LAST).all_data()
    names = {name: "Mass" if name == "Masses" else name for name in IN_CGS}
    assert_reads_as_stored(run, {name: data["PartType0", field].in_cgs() for name, field in names.items()})
    assert len(data["PartType1", "Mass"]) == DARK


def test_pynbody_reads_it(run):
    snapshot = pytest.importorskip("pynbody").load(str(run / LAST))
    units = {"pos": "cm", "vel": "cm s^-1", "mass": "g", "rho": "g cm^-3", "u": "cm^2 s^-2"}
    context = snapshot.conversion_context()
    values = [snapshot.gas[field].in_units(unit, **context) for field, unit in units.items()]
    assert_reads_as_stored(run, dict(zip(IN_CGS, values, strict=True)))
    assert len(snapshot.dm) == DARK
