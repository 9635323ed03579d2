"""`starling-tools ics`: every case runs, and the cosmological box has the right displacements."""

from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from harness import load_snapshot
from starling_tools.cases import CASES, box
from starling_tools.cli import main
from starling_tools.common import lattice
from starling_tools.common.random_field import DisplacementField
from starling_tools.exact.linear_theory import Cosmology


def ics(*words: object) -> int:
    return main(["ics", *map(str, words)])


@pytest.mark.parametrize("name", CASES)
def test_a_case_has_its_count_and_runs_without_a_warning(starling, tmp_path, name):
    size = CASES[name].MINIMUM_SIZE
    assert ics(name, tmp_path, "--size", size) == 0
    assert "warning" not in starling.simulate(tmp_path, "--steps=0").stderr
    fields = load_snapshot(tmp_path / "snap_0000.hdf5")
    count = sum(len(values) for key, values in fields.items() if key.endswith("/ParticleIDs"))
    assert count == pytest.approx(CASES[name].count(size), rel=0.1)
    assert all(np.isfinite(values).all() for values in fields.values())


def test_second_order_of_two_crossed_waves_is_the_closed_form():
    """For psi = -(A sin x, B sin 2y, 0), the minors sum to 2AB cos x cos 2y, whose Laplacian is -5 times itself."""
    cells, a, b = 16, 0.3, 0.2
    x, y, _ = lattice.cubic((cells,) * 3, 2 * np.pi / cells, 0).T
    field = DisplacementField(cells, 2 * np.pi)
    field._set_contrast(np.fft.rfftn((a * np.cos(x) + 2 * b * np.cos(2 * y)).reshape((cells,) * 3))[field._kept])
    x, y, _ = lattice.cubic((cells,) * 3, 2 * np.pi / cells, 0.25).T
    np.testing.assert_allclose(field.on_lattice(0.25).T, [-a * np.sin(x), -b * np.sin(2 * y), 0 * x], atol=1e-12)
    second = -2 * a * b / 5 * np.array([np.sin(x) * np.cos(2 * y), 2 * np.cos(x) * np.sin(2 * y), 0 * x])
    np.testing.assert_allclose(field.second_order().on_lattice(0.25).T, second, atol=1e-12)


def displaced(size: int, **model) -> tuple[np.ndarray, np.ndarray]:
    """The displacements and velocities in a box without gas."""
    model = box.Model(gas=False, **model)
    matter = box.matter(size, np.random.default_rng(3), model).dark_matter
    shift = matter.position - lattice.cubic((size,) * 3, model.side / size, box.DARK_OFFSET)
    return shift - model.side * np.round(shift / model.side), matter.velocity


def test_displacements_and_velocities_obey_poissons_equation_to_second_order():
    """div_x(x'' + 2Hx') = -1.5 Omega H^2 delta, with finite differences in time and exact Jacobians."""
    size, side, a, step = 24, 100.0, 0.5, 1e-3
    universe, k = Cosmology(), 2 * np.pi * np.fft.fftfreq(size, side / size)
    waves = np.array(np.meshgrid(k, k, k, indexing="ij"))

    def gradient(vectors: np.ndarray) -> np.ndarray:
        modes = np.fft.fftn(vectors.T.reshape(3, 1, size, size, size), axes=(2, 3, 4))
        return np.fft.ifftn(1j * waves * modes, axes=(2, 3, 4)).real.reshape(3, 3, -1).transpose(2, 0, 1)

    def residual(order: int, amplitude: float) -> float:
        def power(k: np.ndarray) -> np.ndarray:
            return amplitude**2 * (k < 0.3)  # Products of these modes fit on the grid.

        (before, slow), (shift, velocity), (after, fast) = (
            displaced(size, side=side, a_begin=a * np.exp(n * step), order=order, power=power) for n in (-1, 0, 1)
        )
        hubble = universe.hubble(a)
        np.testing.assert_allclose(a * hubble * (after - before) / (2 * step), velocity, atol=1e-3 * velocity.std())
        pull = ((fast - slow) / (2 * step) + velocity) / (a * hubble)
        jacobian = np.eye(3) + gradient(shift)
        divergence = np.einsum("nij,nji->n", gradient(pull), np.linalg.inv(jacobian))
        omega = universe.omega_m / a**3 * (universe.hubble(1) / hubble) ** 2
        return np.std(divergence + 1.5 * omega * (1 / np.linalg.det(jacobian) - 1))

    assert residual(1, 8) / residual(1, 4) == pytest.approx(4, rel=0.1)
    assert residual(2, 8) / residual(2, 4) == pytest.approx(8, rel=0.1)
    assert residual(2, 4) < 0.1 * residual(1, 4)


def test_growth_matches_the_integrated_equation():
    def slope(log_a: float, state: list[float]) -> list[float]:
        omega = 0.307 / (0.307 + 0.693 * np.exp(3 * log_a))
        return [state[1], 1.5 * omega * state[0] - (2 - 1.5 * omega) * state[1]]

    growth, rate = solve_ivp(slope, (-7, 0), [1, 1], t_eval=[-1, 0], rtol=1e-9).y
    assert Cosmology().growth(np.exp(-1)) == pytest.approx(growth[0] / growth[1], rel=1e-6)
    assert Cosmology().growth_rate(1) == pytest.approx(rate[1] / growth[1], rel=1e-5)


TABLE = [(1e-3, 1e5), (1.0, 100.0), (100.0, 1.0)]  # P = 100 / k


def test_the_program_measures_the_power_that_the_table_gave(starling, tmp_path):
    table, h, a = tmp_path / "linear.txt", 0.5, 0.02
    np.savetxt(table, TABLE, delimiter=";", header="From CAMB\nk;P(k)", comments="")
    assert ics("box", tmp_path, "--size=24", "--no-gas", "--fixed", "--omega-m=1", f"--h={h}", "--power", table) == 0
    starling.simulate(tmp_path, "--steps=0")
    _, k, power, noise = np.loadtxt(tmp_path / "power_spectra" / "power_matter_0000.txt")[1:9].T
    np.testing.assert_allclose(power + noise, a**2 * 100 / (k / h) / h**3, rtol=0.02)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("sod --size=3", "at least 16"),
        ("sedov --particles=1e14", "replicate"),
        ("box --omega-b=0.5", "below --omega-m"),
        ("box --power=missing.txt", "missing.txt"),
        ("box --power=short.txt", "this box needs"),
        ("box --power=words.txt", "line 2"),
        ("box --power=gap.txt", "line 2"),
        ("sod .", "--force"),
        ("nonsense", "invalid choice"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    for name, text in {
        "short.txt": "0.1 1\n0.2 1\n",
        "words.txt": "1 2\nthree four\n",
        "gap.txt": "k,P\nn/a,2\n",
        "flags": "",
    }.items():
        Path(name).write_text(text)
    assert ics(*words.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
