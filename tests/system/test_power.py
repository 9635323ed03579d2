"""Power spectra: a known field, the files and their times, and what is refused."""

from pathlib import Path

import numpy as np
import pytest

from harness import case_flags, snapshots
from small_case import MASS, initial_conditions, rewrite, small_case

SIDE, AMPLITUDE = 12, 0.25
KEYS = """\
PowerSpectrum:
  grid_side_length: 48
  num_folds: 2
  requested_spectra: ["matter-matter", "gas-cdm"]
"""
OWN_TIMES = ["-P", "PowerSpectrum:delta_time:0.002"]


def wave_case(directory: Path, periodic: bool = True) -> Path:
    """A lattice of gas in a unit box, whose masses follow one wave along x."""
    small_case(directory, SIDE, periodic=periodic)
    lattice = (np.indices((SIDE,) * 3).reshape(3, -1).T + 0.5) / SIDE
    masses = MASS * (1 + AMPLITUDE * np.cos(2 * np.pi * lattice[:, 0]))
    with initial_conditions(directory) as file:
        rewrite(file, "PartType0/Coordinates", lambda _: lattice)
        rewrite(file, "PartType0/Masses", lambda _: masses.astype(np.float32))
    with (directory / "params.yml").open("a") as parameters:
        parameters.write(KEYS)
    return directory


def spectra(directory: Path) -> dict[str, str]:
    folder = directory / "power_spectra"
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.txt")}


@pytest.fixture(scope="module")
def run(starling, tmp_path_factory) -> Path:
    directory = wave_case(tmp_path_factory.mktemp("run"))
    starling.simulate(directory, "--power", *OWN_TIMES)
    return directory


def test_a_wave_is_recovered(run):
    redshift, k, power, noise = np.loadtxt(run / "power_spectra/power_matter_0000.txt", unpack=True)
    assert not redshift.any()
    assert noise == pytest.approx((1 + AMPLITUDE**2 / 2) / SIDE**3)

    # The first shell has 6 modes along the axes and 12 between them. Two have half of the amplitude each.
    assert k[0] == pytest.approx(2 * np.pi * (6 + 12 * np.sqrt(2)) / 18)
    assert power[0] + noise[0] == pytest.approx((AMPLITUDE / 2) ** 2 * 2 / 18, rel=1e-3)
    assert np.abs(power + noise)[1:10].max() < 1e-6 * power[0]


def test_the_combined_file_takes_its_rows_from_the_foldings(run):
    combined = np.loadtxt(run / "power_spectra/power_matter_0001.txt")
    first, second = (
        np.loadtxt(run / f"power_spectra/foldings/power_matter_0001_{n}.txt", skiprows=6) for n in range(2)
    )
    assert first[:, 0] == pytest.approx(2 * np.pi * np.arange(1, 25))
    assert second[:, 0] == pytest.approx(4 * first[:, 0])
    expected = np.concatenate([first[:16, 1], second[4:17, 1]])
    assert combined[:, 2] + combined[:, 3] == pytest.approx(expected, rel=1e-7, abs=1e-10)


def test_files_are_written_at_the_start_at_each_interval_and_at_the_end(run):
    names = {name for name in spectra(run) if "/" not in name}
    assert names == {f"power_{kind}_{n:04}.txt" for kind in ("matter", "gas-cdm") for n in range(3)}


def test_ranks_and_threads_change_nothing(starling, run, tmp_path):
    starling.simulate(wave_case(tmp_path), "--power", *OWN_TIMES, ranks=3, threads=2)
    assert spectra(tmp_path) == spectra(run)


def test_spectra_can_follow_the_snapshots(starling, tmp_path):
    starling.simulate(wave_case(tmp_path), "--power", "-P", "Snapshots:invoke_ps:1")
    assert len(list(tmp_path.glob("power_spectra/power_matter_*"))) == len(snapshots(tmp_path)) == 2


@pytest.mark.parametrize(
    ("periodic", "spectrum", "reason"),
    [
        (True, "matter-pressure", "electron pressure"),
        (True, "neutrino-cdm", "neutrinos"),
        (False, "gas-gas", "periodic"),
    ],
)
def test_what_cannot_be_measured_is_refused(starling, tmp_path, periodic, spectrum, reason):
    wave_case(tmp_path, periodic)
    request = ["-P", f"PowerSpectrum:requested_spectra:[{spectrum}]"]
    outcome = starling(tmp_path, *case_flags(tmp_path), "--power", *OWN_TIMES, *request, "params.yml")
    assert outcome.status == 2
    assert reason in outcome.stderr
