"""Reading initial conditions, and writing and reading snapshots and checkpoints."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py

import starling
from feature_peers import read_all
from feature_trial import Row, Trial

GZIP = 4


def _write_all(path: Path, arrays: dict[str, Any], gzip: int) -> None:
    """As safely as Starling does: the file is on the disk at the end."""
    filters = {"compression": gzip, "shuffle": True, "fletcher32": True} if gzip else {}
    with h5py.File(path, "w") as file:
        for name, values in arrays.items():
            file.create_dataset(name, data=values, **(filters if values.size > 1 else {}))
    with open(path, "rb") as written:
        os.fsync(written.fileno())


def _simulation(trial: Trial, gzip: int = 0, checkpoint: Path | None = None) -> starling.Simulation:
    keys = [f"InitialConditions:file_name:{trial.folder}/ics.hdf5", f"Snapshots:compression:{gzip}"]
    flags = [*trial.flags, *(f"--param={key}" for key in keys)]
    return starling.Simulation(trial.folder / "params.yml", flags=flags, checkpoint=checkpoint, threads=1)


def files(trial: Trial) -> Iterator[Row]:
    checking = trial.program(*trial.flags, "--dry-run", "params.yml")
    yield Row("`--dry-run`, which reads and checks", checking, "h5py, reading", trial.peer("read_all", "ics.hdf5"))

    ours, theirs = trial.folder / "ours.hdf5", trial.folder / "theirs.hdf5"

    def beside_h5py(feature: str, seconds: float, gzip: int = 0) -> Row:
        same = trial.call(partial(_write_all, theirs, read_all(ours), gzip))
        return Row(feature, seconds, "h5py, writing the same", same)

    for gzip in GZIP, 0:
        run = _simulation(trial, gzip)
        run.step()
        writing = trial.call(partial(run.write_snapshot, ours, overwrite=True))
        yield beside_h5py(f"Snapshot, gzip {gzip}" if gzip else "Snapshot", writing, gzip)
    yield beside_h5py("Checkpoint", trial.call(partial(run.save, ours, overwrite=True)))
    restarting = trial.call(partial(_simulation, trial, checkpoint=ours))
    yield Row("Restart", restarting, "h5py, reading", trial.call(partial(read_all, ours)))
