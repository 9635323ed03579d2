"""What users pass, in the forms that the extension modules take."""

import operator

import numpy as np
from numpy.typing import ArrayLike, NDArray

Reals = NDArray[np.float64]

# In the order of starling/team.hpp.
_CHOICES = {
    "pinning": ("equal", "compact", "none"),
    "stealing": ("prefer-local", "local-and-remote", "local-only"),
    "memory": ("local", "first-touch", "interleave", "replicate"),
}


def reals(name: str, values: ArrayLike) -> Reals:
    array = np.asarray(values)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must be real numbers, not {array.dtype}.")
    if np.ma.is_masked(values):
        raise ValueError(f"{name} have masked entries. Drop or fill them.")
    return np.require(array, np.float64, ["C", "A"])


def team(threads: int, pinning: str, stealing: str, memory: str, huge_pages: bool) -> list[int]:
    if not 1 <= operator.index(threads) <= 4096:
        raise ValueError("threads must be from 1 to 4096.")
    numbers = [operator.index(threads)]
    for (name, choices), value in zip(_CHOICES.items(), (pinning, stealing, memory), strict=True):
        if value not in choices:
            raise ValueError(f"{name} is {value!r}; it must be one of {', '.join(choices)}.")
        numbers.append(choices.index(value))
    return [*numbers, int(bool(huge_pages))]
