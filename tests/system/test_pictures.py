"""`starling-tools plot` and `timeline`: what they draw is what the run did."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness import snapshots
from starling_tools import figures
from starling_tools.cli import main
from starling_tools.plot import history, maps, profiles
from starling_tools.plot.snapshot import Snapshot
from starling_tools.timeline import trace


def tools(*words: object) -> int:
    return main(list(map(str, words)))


@pytest.fixture(scope="module")
def tube(starling, tmp_path_factory) -> Path:
    directory = tmp_path_factory.mktemp("tube")
    assert tools("ics", "sod", directory, "--size=16", "--snapshots=2") == 0
    starling.simulate(directory, "--trace", ranks=2, threads=2)
    return directory


def start(starling, directory: Path, case: str, size: int) -> Snapshot:
    assert tools("ics", case, directory, f"--size={size}") == 0
    starling.simulate(directory, "--steps=0")
    return Snapshot(snapshots(directory)[0])


@pytest.mark.parametrize("sliced", [True, False])
def test_maps_show_the_density_and_the_pressure_on_both_sides(tube, sliced):
    snapshot = Snapshot(snapshots(tube)[0])
    for field, expected in (("density", [1, 0.125]), ("pressure", [1, 0.1])):
        view = maps.View(snapshot.centre, snapshot.box, 2, sliced, field, 64)
        image = maps.render(snapshot, snapshot.matter[0], view)
        assert image.shape == (64, 32)
        np.testing.assert_allclose(image[[16, 48]].mean(axis=1), expected, rtol=0.02)


def test_a_projection_of_collisionless_matter_is_plummers(starling, tmp_path):
    snapshot = start(starling, tmp_path, "plummer", 20)
    image = maps.render(snapshot, snapshot.matter[0], maps.View(np.full(3, 32.0), np.full(3, 8.0), 0, False, pixels=80))
    radius = np.hypot(*(np.indices(image.shape) - 39.5)) / 10
    assert image[radius < 2].sum() / 100 == pytest.approx(4 / 5, rel=0.03)


@pytest.mark.parametrize("name", ["sod", "gresho", "noh", "evrard", "zeldovich", "plummer"])
def test_a_profile_starts_on_its_exact_solution(starling, tmp_path, name):
    figure = figures.new_figure(6, 6).subfigures(1, 1)
    profiles.draw(figure, start(starling, tmp_path, name, 20), None)
    for axes in figure.axes[:2]:
        (x, found), exact = (line.get_data() for line in axes.lines)
        expected = np.interp(x, *exact)
        assert np.nanmedian(np.abs(found - expected)) <= 0.07 * np.nanmedian(np.abs(expected)) + 1e-5
        assert "[" in axes.get_ylabel()


def test_a_changed_problem_gets_no_exact_solution(starling, tmp_path):
    assert start(starling, tmp_path, "sod", 16).case == "sod"
    starling.simulate(tmp_path, "--steps=0", "-P", "SPH:adiabatic_index:1.4")
    assert Snapshot(snapshots(tmp_path)[0]).case is None


def test_the_history_has_the_energy_of_the_tube(tube):
    lines = {line.get_label(): line.get_ydata() for line in history.draw(tube).axes[0].lines}
    np.testing.assert_allclose(lines["Total"], 1.5 * (1 + 0.1), rtol=2e-3)


def test_each_command_writes_its_file_beside_the_input(tube):
    assert tools("plot", tube / "snap_0002.hdf5") == tools("plot", *snapshots(tube)) == 0
    assert tools("plot", tube) == tools("timeline", tube) == 0
    for name, frames in {"snap_0002.png": 1, "snap.gif": 3, "history.png": 1, "timeline.png": 1}.items():
        with Image.open(tube / name) as image:
            assert image.n_frames == frames


def test_the_trace_has_the_steps_of_the_log_and_cells_around_the_particles(tube):
    ranks, log = trace.read(tube), np.loadtxt(tube / "timesteps.txt")
    assert trace.whole_steps(ranks) == log[:, 0].tolist()
    assert [ranks[1].active[step] for step in log[:, 0]] == log[:, 7].tolist()
    assert [rank.workers for rank in ranks] == [2, 2]
    assert all({"density", "force", "send"} <= {task.name for task in rank.during(0)[0]} for rank in ranks)
    low, high = np.concatenate([rank.cells_at(0) for rank in ranks]).transpose(1, 0, 2)
    position = Snapshot(snapshots(tube)[0]).matter[0].position[:, None]
    assert (((position > low - 1e-4) & (position < high + 1e-4)).all(axis=2).sum(axis=1) == 1).all()


def test_the_trace_marks_as_many_steals_as_the_run_counts(starling, tmp_path):
    assert tools("ics", "sedov", tmp_path, "--size=16") == 0
    report = starling.simulate(tmp_path, "--trace", "--steps=1", "--verbose=1", threads=3).stdout
    stolen = [task for task in trace.read(tmp_path)[0].tasks if task.stolen]
    assert f" {len(stolen)} " in next(line for line in report.splitlines() if "teal" in line or "tolen" in line)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("plot missing.hdf5", "No such file"),
        ("plot params.yml", "not a whole HDF5 file"),
        ("plot ics.hdf5", "not a snapshot"),
        ("plot empty", "statistics.txt"),
        ("plot snap_0000.hdf5 -o picture.doc", "must end in"),
        ("plot snap_0000.hdf5 -o nowhere/picture.png", "does not exist"),
        ("plot snap_0000.hdf5 --width=1e30", "--width"),
        ("timeline empty", "--trace"),
        ("timeline cut", "not a whole trace"),
        ("timeline --step=9999", "and not 9999"),
    ],
)
def test_a_wrong_file_gets_one_line(tube, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tube)
    for name in ("empty", "cut"):
        Path(name).mkdir(exist_ok=True)
    Path("cut/trace_0.json").write_text(Path("trace_0.json").read_text()[:1000])
    assert tools(*words.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
