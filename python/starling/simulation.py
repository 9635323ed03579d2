"""A simulation that Python steps, reads and changes."""

import atexit
import hashlib
import operator
import os
import shlex
import signal
import threading
import warnings
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from tqdm import tqdm

from . import _inputs, _simulation
from ._inputs import Parameters, Particles, Species, type_of
from .errors import InputError, RunError
from .source_terms import Hook, SourceFunction

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

FilePath = str | os.PathLike[str]

_SECONDS_BETWEEN_LOOKS = 0.2
_BAR = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"


_exiting = threading.Event()
_turns: "weakref.WeakKeyDictionary[Simulation, threading.Lock]" = weakref.WeakKeyDictionary()


@atexit.register
def _stop_other_threads() -> None:
    """Python ends a daemon thread wherever it is, which a step does not survive."""
    _exiting.set()
    for turn in list(_turns.values()):
        with turn:
            pass


@contextmanager
def _deferred_interrupts() -> Iterator[list[int]]:
    """The first Ctrl-C is only noted in the list, so that it cannot land in a user's function within a step."""
    caught: list[int] = []
    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not is_usual or threading.current_thread() is not threading.main_thread():
        yield caught
        return

    def note(number: int, _frame: object) -> None:
        caught.append(number)
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, note)
    try:
        yield caught
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _handle_of(comm: "Intracomm") -> int:
    from mpi4py import MPI

    if not isinstance(comm, MPI.Intracomm) or comm == MPI.COMM_NULL:
        raise TypeError("comm must be a communicator of mpi4py's, such as MPI.COMM_WORLD.")
    if ("Open MPI" in _simulation.mpi_library()) != ("Open MPI" in MPI.Get_library_version()):
        raise InputError(f"mpi4py has loaded another MPI than Starling's, which is {_simulation.mpi_library()}.")
    return comm.py2f()


class Simulation:
    """A run of Starling, with the same bits as the program's. It writes no file unless it is told to.

    `parameters` is a parameter file, or a dict of its sections. `flags` are the program's, such as "--hydro".
    `particles` replaces the file of initial conditions: {"gas": {"Coordinates": …, "Velocities": …, …}}.
    `checkpoint` is a file from `save`, or one of the program's, to go on from. `threads` is by default the
    number of cores. With `comm`, every rank must make the same calls with the same arguments.

    Fields have the names and units of a snapshot. With cosmology, a time is a scale factor.
    """

    def __init__(
        self,
        parameters: FilePath | Parameters,
        *,
        flags: str | Sequence[str] = "",
        particles: Particles | None = None,
        checkpoint: FilePath | None = None,
        threads: int | None = None,
        comm: "Intracomm | None" = None,
        progress: bool = True,
    ) -> None:
        self._comm, self._shows_progress = comm, progress
        self._turn = _turns[self] = threading.Lock()
        self._hooks: list[Hook] = []
        self._orders: dict[int, tuple[NDArray[np.uint64], NDArray[np.intp]]] = {}
        self._current_orders: set[int] = set()
        handle = None if comm is None else _handle_of(comm)

        with self._on_all_ranks():
            given_flags = shlex.split(flags) if isinstance(flags, str) else list(flags)
            words = ["starling", *given_flags, *([] if threads is None else [f"--threads={operator.index(threads)}"])]
            if isinstance(parameters, str | os.PathLike):
                name, text = os.path.expanduser(parameters), None
            else:
                name, text = "parameters", _inputs.parameter_text(parameters)
            image = _inputs.file_image(particles) if particles is not None and checkpoint is None else None
            saved = None if checkpoint is None else Path(checkpoint).expanduser()
            if saved is not None and not saved.is_file():
                raise InputError(f"There is no checkpoint {saved}.")
        self._require_agreement("input", repr((given_flags, name, text, saved)).encode(), image or b"")
        self._run = _simulation.Run([*words, name], text, image, saved, handle)

        for species, fields in (particles or {}).items():
            known = {*self.fields(species), *self._run.added_names(), *_inputs.INPUT_NAMES}
            if unknown := sorted(set(fields) - known):
                raise InputError(f"This run's {species} has no {unknown[0]}. It has {', '.join(self.fields(species))}.")
            if self._run.expands() and "InternalEnergies" in fields:
                raise InputError("A snapshot's InternalEnergies are comoving. Give physical ones, as InternalEnergy.")
        for warning in self._run.warnings() if self._is_first_rank else ():
            warnings.warn(warning, stacklevel=2)

    @property
    def time(self) -> float:
        """The time or, with cosmology, the scale factor."""
        return self._run.date()

    @property
    def end(self) -> float:
        """The latest time to which it can be advanced."""
        return self._run.end()

    def step(self) -> None:
        """Advance to the next time at which some particle's step ends."""
        with self._working(), _deferred_interrupts() as interrupts:
            self._current_orders.clear()
            self._run.step()
            self._raise_if_any(interrupts)

    def advance_to(self, time: float) -> None:
        """Advance to any time up to the end. Ctrl-C stops it after a step, from where it can go on."""
        start, label = self.time, "a" if self._run.expands() else "t"
        is_shown = self._shows_progress and self._is_first_rank
        with (
            self._working(),
            _deferred_interrupts() as interrupts,
            tqdm(total=1.0, bar_format=_BAR, delay=2, mininterval=1, disable=not is_shown) as bar,
        ):
            self._require_agreement("times", repr(float(time)).encode())
            self._current_orders.clear()
            is_there = False
            while not is_there:
                is_there = self._run.advance_to(float(time), _SECONDS_BETWEEN_LOOKS)
                bar.set_description_str(f"{label} = {self.time:.4g}", refresh=False)
                bar.update((1 if is_there else (self.time - start) / (time - start)) - bar.n)
                self._raise_if_any(interrupts)

    def fields(self, species: Species | str) -> list[str]:
        """The names that `read` takes."""
        return self._run.names(type_of(species))

    def read(self, species: Species, field: str) -> NDArray[Any]:
        """A new array with a row for each particle of all ranks, in the order of their IDs."""
        with self._working():
            kind = type_of(species)
            return np.take(self._run.read(kind, field), self._order(kind)[1], axis=0)

    def write(self, species: Species, field: str, values: ArrayLike) -> None:
        """Set a field, from an array like that of `read` or from one value for all. Every particle's step ends here."""
        shape = self.read(species, field).shape
        with self._working():
            with self._on_all_ranks():
                given = _inputs.spread(field, _inputs.plain(field, values), shape)
            self._require_agreement(field, given.data)
            ids, order = self._order(type_of(species))
            self._current_orders.clear()
            self._run.write(type_of(species), field, ids[order], given)

    def add_heating(self, function: SourceFunction) -> None:
        """`function(gas, time)` gets the active gas as a mapping of arrays once a step, and returns du/dt."""
        self._add(Hook(function, heats=True), "gas")

    def add_acceleration(self, function: SourceFunction, species: Species = "gas") -> None:
        """The same for a function that returns an acceleration for each active particle of a species."""
        self._add(Hook(function, heats=False), species)

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Write a checkpoint, from which a run goes on with the same bits on any number of ranks."""
        with self._working():
            self._run.save(self._new_file(path, overwrite))

    def write_snapshot(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Write the particles as the program would at this time."""
        with self._working():
            self._run.write_snapshot(self._new_file(path, overwrite))

    @property
    def _is_first_rank(self) -> bool:
        return self._comm is None or self._comm.rank == 0

    def _add(self, hook: Hook, species: Species) -> None:
        with self._working():
            self._current_orders.clear()
            self._run.add(hook.heats, type_of(species), weakref.proxy(hook))  # It may refer to this simulation.
            self._hooks.append(hook)

    def _order(self, kind: int) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
        """The IDs as the core gives them, and what sorts them. Most steps change neither."""
        if kind not in self._current_orders:
            ids = self._run.read(kind, "ParticleIDs")
            if kind not in self._orders or not np.array_equal(ids, self._orders[kind][0]):
                self._orders[kind] = ids, np.argsort(ids)
            self._current_orders.add(kind)
        return self._orders[kind]

    def _new_file(self, path: FilePath, overwrite: bool) -> Path:
        self._require_agreement("path", os.fsencode(path))
        with self._on_all_ranks():
            file = Path(path).expanduser()
            first_piece = file.parent / file.stem / f"{file.stem}.0.hdf5"
            for taken in file, first_piece:
                if taken.is_dir() or (taken.exists() and not overwrite):
                    raise FileExistsError(f"{taken} exists. Name another file, or pass overwrite=True.")
        return file

    @contextmanager
    def _working(self) -> Iterator[None]:
        """One call at a time. The exception of a user's function takes the place of the failure that it caused."""
        if not self._turn.acquire(blocking=False):
            raise RunError("This simulation is busy, in another thread or in a call of one of its own functions.")
        try:
            yield
        except RunError:
            for hook in self._hooks:
                error, hook.error = hook.error, None
                if error is not None:
                    raise error from None
            raise
        finally:
            self._turn.release()

    @contextmanager
    def _on_all_ranks(self) -> Iterator[None]:
        """An exception on any rank is raised on all, or the others would wait for ever."""
        error = None
        try:
            yield
        except Exception as raised:
            error = raised
        faults = [] if self._comm is None else self._comm.allgather(error and str(error))
        if error is not None:
            raise error
        if any(faults):
            raise InputError(next(filter(None, faults)))

    def _require_agreement(self, what: str, *parts: bytes | memoryview) -> None:
        if self._comm is None:
            return
        digests = self._comm.allgather(tuple(hashlib.sha256(part).digest() for part in parts))
        if len(set(digests)) > 1:
            raise InputError(f"The ranks differ in their {what}. Each must give the same, and all the particles.")

    def _raise_if_any(self, interrupts: list[int]) -> None:
        if _exiting.is_set() and threading.current_thread().daemon:
            raise SystemExit
        count = len(interrupts)
        if count if self._comm is None else self._comm.allreduce(count):
            raise KeyboardInterrupt
