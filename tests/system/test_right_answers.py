"""With default settings a run gives the right answer, or ends quickly and says why it cannot."""

import re
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.integrate import quad

from harness import case_flags, load_snapshot, snapshots
from restart_case import attempt, the_error, universe
from small_case import assert_refused, initial_conditions, settings, small_case
from starling_tools.common import lattice, parameters
from starling_tools.common.setup import Particles, Setup


def gas_case(directory: Path, gas: Particles, end: float, box=(1, 1, 1), periodic=True) -> Path:
    Setup(box, periodic, "--hydro", parameters.timeline(end, 1, end / 10) | parameters.sph(), gas).write(directory)
    return directory


def energy_gain(case: Path) -> float:
    energy = np.loadtxt(case / "statistics.txt")[:, 13:16].sum(axis=1)
    return energy[-1] / energy[0] - 1


def printed_drifts(said: str) -> tuple[float, float]:
    return tuple(
        map(float, re.fullmatch(r"Relative drift: energy (\S+), momentum (\S+)", said.splitlines()[-1]).groups())
    )


def test_a_blast_conserves_energy_unless_the_limiter_is_turned_off(starling, tmp_path):
    position = lattice.cubic((32,) * 3, 1 / 32)
    is_hot = np.linalg.norm(position - 0.5, axis=1) < 1 / 32
    case = gas_case(tmp_path, Particles(position, 0.0, 32.0**-3, np.where(is_hot, 32**3 / is_hot.sum(), 1e-6)), 0.05)
    energy, momentum = printed_drifts(starling.simulate(case).stdout)
    assert abs(energy_gain(case)) < 0.02
    assert energy == pytest.approx(energy_gain(case), rel=0.06)
    assert momentum < 1e-3
    energy, _ = printed_drifts(starling.simulate(case, "--no-limiter").stdout)
    assert energy == pytest.approx(energy_gain(case), rel=0.06)
    assert energy > 0.2


def test_the_drifts_count_from_the_start_of_a_restarted_run(starling, tmp_path):
    whole, broken = (small_case(tmp_path / name, dark=100) for name in ("whole", "broken"))
    longer = settings("TimeIntegration", time_end=0.3, dt_max=0.1) + settings("Snapshots", delta_time=1)
    drifts = printed_drifts(starling.simulate(whole, *longer).stdout)
    starling.simulate(broken, *longer, "--steps=5")
    assert printed_drifts(starling.simulate(broken, *longer, "--restart", ranks=2).stdout) == drifts

    first, last = np.loadtxt(whole / "statistics.txt")[[0, -1]]
    scale = np.abs(first[13:16]).sum()
    expected = (
        (last - first)[13:16].sum() / scale,
        np.linalg.norm((last - first)[21:24]) / np.sqrt(2 * first[4] * scale),
    )
    assert drifts == pytest.approx(expected, rel=0.06)


def softened_accelerations(position: np.ndarray, softening: float) -> np.ndarray:
    """Of equal masses that add up to 1 in a periodic unit box, by a Fourier series over the softening kernel."""
    support = 3 * softening
    most = int(20 / (2 * np.pi * support)) + 1
    n = np.indices((2 * most + 1,) * 3).reshape(3, -1).T - most
    n = n[n.any(axis=1)]
    squares, which = np.unique((n**2).sum(axis=1), return_inverse=True)
    shape = [
        quad(lambda q, s=s: 42 * q**2 * (1 - q) ** 4 * (1 + 4 * q) * np.sinc(2 * s**0.5 * support * q), 0, 1)[0]
        for s in squares
    ]
    waves = np.exp(2j * np.pi * position @ n.T)
    return -2 * (waves * (np.array(shape)[which] / squares[which] * waves.conj().mean(axis=0))).imag @ n


@pytest.mark.parametrize("softening", [0.04, 0.1, 0.16])
@pytest.mark.parametrize("mesh", [16, 64, 128])
def test_periodic_forces_do_not_depend_on_the_mesh(starling, tmp_path, softening, mesh):
    rng = np.random.default_rng(1)
    position, end = np.vstack([rng.random((50, 3)), rng.normal(0.9, 0.1, (50, 3)) % 1]), 1e-4
    keys = parameters.timeline(end, 1, end) | parameters.gravity(softening, mesh) | parameters.unit_newton_constant()
    Setup((1, 1, 1), True, "--self-gravity", keys, None, Particles(position, 0.0, 0.01)).write(tmp_path)
    starling.simulate(tmp_path, "--steps=0")
    found = load_snapshot(snapshots(tmp_path)[-1])["PartType1/Velocities"] / end
    exact = softened_accelerations(position, softening)
    assert np.linalg.norm(found - exact) < 0.01 * np.linalg.norm(exact)


def test_the_softening_of_heavy_background_particles_is_kept_off_the_mesh_too(starling, tmp_path):
    def kicks(mesh: int, ranks: int, ratio: float = 0.5):
        case = universe(tmp_path / f"{mesh}-{ratio}", 5)
        with initial_conditions(case) as file:
            file.move("PartType1", "PartType2")
            file["PartType2/Velocities"][:] = 0
            file["Header"].attrs["NumPart_Total"] = [125, 0, 125, 0, 0, 0]
        (case / "flags").write_text("--cosmology --hydro --self-gravity")
        keys = settings("Gravity", mesh_side_length=mesh, softening_ratio_background=ratio) + settings(
            "Snapshots", invoke_fof=0, invoke_ps=0
        )
        if ratio > 1:
            return assert_refused(starling, case, "Lower Gravity:softening_ratio_background", *keys)
        starling.simulate(case, *keys, "--steps=0")
        starling.simulate(case, *keys, "--restart", ranks=ranks)
        return load_snapshot(snapshots(case)[-1])["PartType2/Velocities"]

    coarse, fine = kicks(16, 1), kicks(64, 2)
    assert np.linalg.norm(fine - coarse) < 0.05 * np.linalg.norm(coarse)
    kicks(16, 1, ratio=2)


@pytest.mark.parametrize(
    "setting",
    ["Gravity:max_physical_DM_softening:0.2", "Gravity:max_physical_baryon_softening:2", "SPH:h_min_ratio:1000"],
)
def test_a_kernel_wider_than_the_periodic_box_is_refused_by_its_key(starling, tmp_path, setting):
    case = small_case(tmp_path, dark=10, periodic=True)
    assert_refused(
        starling, case, setting.rsplit(":", 1)[0], "-P", setting, "-P", "Gravity:mesh_side_length:16", "--dry-run"
    )


@pytest.mark.parametrize("box", [(1, 1, 1e-6), (1e-6, 1, 1e-6)])
def test_a_box_far_thinner_than_its_particles_are_apart_is_refused(starling, tmp_path, box):
    gas = Particles(np.random.default_rng(1).random((1000, 3)) * box, 0.0, 1e-3, 1.0)
    assert_refused(starling, gas_case(tmp_path, gas, 0.1, box), "set InitialConditions:dimension", ranks=2)


def unequal_gas(directory: Path, layout: str, ratio: float, seed: int = 1) -> Path:
    position = np.random.default_rng(seed).random((900, 3))
    is_seventh = np.arange(900) % 7 == 0
    is_heavy = {"halves": position[:, 0] < 0.5, "few light": ~is_seventh, "few heavy": is_seventh}[layout]
    mass = np.where(is_heavy, 1, 1 / ratio)
    energy = 1 / mass if layout == "halves" else np.ones(900)
    return gas_case(
        directory, Particles(position, 0.0, mass / 900, energy), (3 if layout == "halves" else 1) / energy.max() ** 0.5
    )


@pytest.mark.parametrize("scheme", ["sphenix", "minimal", "gadget2"])
@pytest.mark.parametrize("layout", ["halves", "few light", "few heavy"])
def test_masses_of_a_hundred_to_one_conserve_energy(starling, tmp_path, scheme, layout):
    starling.simulate(unequal_gas(tmp_path, layout, 100), *settings("SPH", scheme=scheme))
    assert abs(energy_gain(tmp_path)) < 0.03


@pytest.mark.parametrize("layout", ["halves", "few light", "few heavy"])
def test_a_ratio_that_the_scheme_cannot_hold_is_refused_for_one_that_can(starling, tmp_path, layout):
    case = unequal_gas(tmp_path, layout, 1e5)
    message = the_error(attempt(starling, case, ranks=2), 2)
    with initial_conditions(case) as file:
        masses = file["PartType0/Masses"][:]
    assert masses[int(re.search(r"particle (\d+)", message)[1]) - 1] == masses.min()
    remedy = re.findall(r"SPH:(\w+) (\w+)", message)
    starling.simulate(case, *settings("SPH", **dict(remedy)))
    assert abs(energy_gain(case)) < 0.03


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("periodic", "speed", "status"),
    [(True, 1e12, 1), (True, 1e7, 1), (True, 1e30, 2), (False, 1e30, 2), (False, 1e38, 2)],
)
def test_a_body_too_fast_to_follow_is_named(starling, tmp_path, periodic, speed, status, ranks):
    case = small_case(tmp_path, dark=200, periodic=periodic)
    with initial_conditions(case) as file:
        file["PartType1/Velocities"][99, 1] = speed
    message = the_error(attempt(starling, case, "-P", "Gravity:mesh_side_length:16", ranks=ranks, timeout=30), status)
    assert re.search(r"particle (with ID )?612\b", message)
    assert float(re.search(r"(speed of|value) ([^ ,]+)", message)[2]) == pytest.approx(speed)
    assert snapshots(case) == []


@pytest.mark.parametrize("group", ["PartType0", "PartType1"])
@pytest.mark.parametrize("speed", [1e6, 1e9, 1e12, 1e14])
def test_an_escaper_leaves_right_snapshots_or_is_named(starling, tmp_path, group, speed):
    case = small_case(tmp_path, dark=200)
    with initial_conditions(case) as file:
        file[f"{group}/Velocities"][99, 1] = speed
        file[f"{group}/Coordinates"][99, 1] = 50
        escaper = file[f"{group}/ParticleIDs"][99]
    keys = settings("TimeIntegration", time_end=1, dt_max=0.1, dt_min=0) + settings("Snapshots", delta_time=0.25)
    outcome = attempt(starling, case, *keys, timeout=30)
    if outcome.status != 0:
        assert re.search(rf"particle {escaper}\b", the_error(outcome, 1))
    for path in snapshots(case):
        fields = load_snapshot(path)
        assert all(np.isfinite(values).all() for values in fields.values())
        assert np.sort(np.abs(fields[f"{group}/Coordinates"]).max(axis=1))[-2] < 10


def test_a_run_whose_energy_runs_away_ends_and_names_a_particle(starling, tmp_path):
    case = small_case(tmp_path, periodic=True)
    unstable = settings("SPH", CFL_condition=30, max_volume_change=1e6) + settings(
        "TimeIntegration", time_end=1e3, dt_max=10, dt_min=0
    )
    outputs = settings("Snapshots", delta_time=1e3) + settings("Statistics", delta_time=1e3)
    assert re.search(
        r"has diverged: .* particle \d+", the_error(attempt(starling, case, *unstable, *outputs, timeout=30), 1)
    )


@pytest.mark.parametrize("ranks", [1, 2])
def test_no_snapshot_holds_a_value_that_is_not_finite(starling, tmp_path, ranks):
    """The field grows from nothing, and overflows in the last step, after which no step is chosen."""
    keys = parameters.timeline(1, 1, 1) | {"SineWavePotential": {"amplitude": 1e200, "growth_time": 1}}
    bodies = Particles(np.array([[0, 0.5, 0.5], [0.25, 0, 0]]), 0.0, 1.0)
    Setup((1, 1, 1), False, "--external-gravity", keys, None, bodies).write(tmp_path)
    assert "of particle 2 is not finite" in the_error(attempt(starling, tmp_path, ranks=ranks), 1)
    assert [path.name for path in tmp_path.glob("snap*")] == ["snap_0000.hdf5"]


def test_a_dry_run_lists_the_faults_of_flags_keys_and_particles_at_once(starling, tmp_path):
    case = small_case(tmp_path)
    with initial_conditions(case) as file:
        file["PartType0/Masses"][6] = -1
    flags = [
        "--cooling",
        "--sinks",
        "--hidro",
        "--verbose=7",
        "--watchdog=soon",
        "--stars",
        "-P",
        "Snapshots:compression:12",
    ]
    message = the_error(attempt(starling, case, "--dry-run", *flags, ranks=2), 2)
    named = ["--cooling", "--sinks", "--hidro", "--verbose", "--watchdog", "--stars needs", "compression is 12", "ID 7"]
    assert [message.count(words) for words in named] == [1] * len(named), message


def peak_megabytes(command: list, directory: Path) -> float:
    """The child's own peak, which a fork of this large process would inflate."""
    script = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    said = subprocess.run(
        [sys.executable, "-c", script, *map(str, command)], cwd=directory, capture_output=True, text=True, check=True
    )
    assert said.stderr == ""
    return int(said.stdout.split()[-1]) * 1024 / 1e6


@pytest.mark.parametrize(
    ("side", "keys"),
    [
        (5, settings("PowerSpectrum", grid_side_length=512)),
        (5, settings("PowerSpectrum", grid_side_length=200, requested_spectra="matter-matter, cdm-gas")),
        (5, settings("Gravity", mesh_side_length=256, comoving_DM_softening=0.002, comoving_baryon_softening=0.002)),
        (50, settings("Gravity", mesh_side_length=64)),
    ],
    ids=["spectrum", "three fields", "mesh", "groups"],
)
def test_the_estimate_of_memory_covers_the_run(starling, tmp_path, side, keys):
    case = universe(tmp_path, side)
    estimate = int(re.search(r"about (\d+) MB", starling.simulate(case, "--dry-run", *keys).stdout)[1])
    peak = peak_megabytes([starling.path, *case_flags(case), *keys, "-n0", "-t1", "params.yml"], case)
    assert estimate / 4 < peak < estimate


def test_a_dense_core_in_a_shell_just_out_of_reach_makes_two_groups(starling, tmp_path):
    """Testing every pair would take 10^11 distances."""
    count, rng = 300_000, np.random.default_rng(1)
    direction = rng.normal(size=(count, 3))
    position = 0.5 + np.vstack(
        [rng.uniform(-1e-7, 1e-7, (count, 3)), 0.100001 * direction / np.linalg.norm(direction, axis=1)[:, None]]
    )
    keys = parameters.timeline(1, 1, 1) | {"ConstantPotential": {"g_cgs": "[0, 0, 0]"}}
    keys["Snapshots"]["invoke_fof"] = 1
    keys["FOF"] = {"basename": "fof", "min_group_size": 2, "absolute_linking_length": 0.1}
    keys["FOF"] |= {"linking_types": "[0,1,0,0,0,0,0]", "attaching_types": "[0,0,0,0,0,0,0]"}
    Setup((1, 1, 1), False, "--external-gravity --fof", keys, None, Particles(position, 0.0, 1.0)).write(tmp_path)
    starling.simulate(tmp_path)
    with h5py.File(tmp_path / "fof_0001.hdf5") as file:
        assert file["Groups/Sizes"][:].tolist() == [count, count]
