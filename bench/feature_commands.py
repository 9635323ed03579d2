"""The commands that make initial conditions, and those that analyse and draw snapshots."""

from collections.abc import Iterator

from feature_trial import Row, Trial
from starling_tools.cases import clustered

_RANDOM = "random", "NumPy and h5py, random particles"
_WAVES = "waves", "The same, with the FFTs of 2LPT"
_NEIGHBOURS = "neighbours", "The same, with SciPy's 48 neighbours"
CASES = {
    "sedov": _RANDOM,
    "sod": _RANDOM,
    "kelvin-helmholtz": _RANDOM,
    "plummer": _RANDOM,
    "disc": _RANDOM,
    "box": _WAVES,
    "zoom": _WAVES,
    "evrard": _NEIGHBOURS,
    "clustered": _NEIGHBOURS,
}


def analysis(trial: Trial) -> Iterator[Row]:
    length = 0.2 * clustered.SPACING
    ours = trial.analysis("groups", f"FOF:absolute_linking_length:{length}")
    yield Row("`groups`", ours, "SciPy's pairs and components", trial.peer("groups", trial.snapshot, length))
    grid = 16 * round(2.5 * trial.particles ** (1 / 3) / 16)
    ours = trial.analysis("power", f"PowerSpectrum:grid_side_length:{grid}")
    yield Row("`power`", ours, "h5py and a bare FFT", trial.peer("fft", trial.snapshot, grid))


def ics(trial: Trial) -> Iterator[Row]:
    baselines = {peer: trial.peer(peer, trial.particles) for peer, _ in set(CASES.values())}
    for case, (peer, title) in CASES.items():
        ours = trial.tool("ics", case, "made", f"--particles={trial.particles}", "--force")
        yield Row(f"`ics {case}`", ours, title, baselines[peer])


def plot(trial: Trial) -> Iterator[Row]:
    limit = "A histogram, by NumPy and matplotlib", trial.peer("histogram", trial.snapshot)
    projection = trial.tool("plot", trial.snapshot)
    yield Row("`plot`", projection, *limit)
    yield Row("`plot`", projection, "swiftsimio's projections", trial.peer("projection", trial.snapshot))
    for kind in "slice", "profile":
        yield Row(f"`plot --kind={kind}`", trial.tool("plot", trial.snapshot, f"--kind={kind}"), *limit)
