"""Heating and accelerations that are functions of NumPy arrays."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _simulation
from ._inputs import plain, spread
from .errors import RunError

Fields = Mapping[str, NDArray[Any]]


class Limited(NamedTuple):
    """Rates, with the longest time-step that follows them: one for all particles, or one for each."""

    rates: ArrayLike
    longest_step: ArrayLike


SourceFunction = Callable[[Fields, float], ArrayLike | Limited]


class _ActiveParticles(Fields):
    """Each field is fetched when it is first asked for."""

    def __init__(self, particles: _simulation.Particles) -> None:
        self.particles: _simulation.Particles | None = particles
        self._fetched: dict[str, NDArray[Any]] = {}

    def _source(self) -> _simulation.Particles:
        if self.particles is None:
            raise RunError("The active particles can be read only within the call that gets them.")
        return self.particles

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._fetched:
            if name not in list(self):
                raise KeyError(f"There is no field {name}. There are {', '.join(self)}.")
            self._fetched[name] = self._source().read(name)
            self._fetched[name].flags.writeable = False  # A change would not reach the particles.
        return self._fetched[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._source().names())

    def __len__(self) -> int:
        return len(self._source().names())


class Hook:
    """What the core calls in place of a user's function. It keeps that function's exception."""

    def __init__(self, function: SourceFunction, heats: bool) -> None:
        if not callable(function):
            raise TypeError(f"A function of (particles, time) is needed, not {type(function).__name__}.")
        self._function, self.heats = function, heats
        self.error: BaseException | None = None

    def __call__(
        self, particles: _simulation.Particles, time: float, rates: NDArray[np.float64], steps: NDArray[np.float64]
    ) -> str | None:
        active, kind = _ActiveParticles(particles), "heating" if self.heats else "acceleration"
        try:
            result = self._function(active, time)
            if isinstance(result, Limited):
                steps[:] = spread("The longest steps", plain("The longest steps", result.longest_step), steps.shape)
                result = result.rates
            name, shape = f"The results of the {kind} function", steps.shape + (() if self.heats else (3,))
            rates[:] = spread(name, plain(name, result), shape).ravel()
        except BaseException as error:
            self.error = error
            return f"The {kind} function raised {type(error).__name__}: {error}"
        finally:
            active.particles = None
        return None
