"""Parameters and particles from memory, in the forms that the program reads from files."""

import io
import os
import re
from collections.abc import Mapping
from typing import Any, Literal

import h5py
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import reals
from .errors import InputError

Species = Literal["gas", "dark_matter", "background", "stars", "black_holes"]
Parameters = Mapping[str, Mapping[str, Any]]
Particles = Mapping[str, Mapping[str, ArrayLike]]

TYPES = {"gas": 0, "dark_matter": 1, "background": 2, "stars": 4, "black_holes": 5}

# Initial conditions have these beside a snapshot's names.
INPUT_NAMES = {"Masses", "InternalEnergy", "SmoothingLength", "Density"}


def type_of(species: str) -> int:
    if species not in TYPES:
        raise InputError(f"{species!r} is not a species. They are {', '.join(TYPES)}.")
    return TYPES[species]


def _spelling(key: str, value: object) -> str:
    if isinstance(value, str | os.PathLike):
        text = os.fsdecode(value)
        quote = "'" if '"' in text else '"'
        if not text.isprintable() or quote in text:
            raise InputError(f"{key} is {text!r}. Text must be one line, with at most one kind of quotation mark.")
        return quote + text + quote
    array = np.asarray(value)
    if array.dtype.kind not in "biufU" or array.ndim > 1:
        raise InputError(f"{key} is {value!r}. It must be a number, a switch, text or a list of those.")
    if array.ndim == 1:
        return f"[{', '.join(_spelling(key, item) for item in array.tolist())}]"
    return repr(int(array) if array.dtype.kind == "b" else array.item())


def parameter_text(parameters: Parameters) -> str:
    lines = []
    for section, keys in parameters.items():
        if not isinstance(keys, Mapping):
            raise InputError(f"The section {section} must be a dict of its keys, as in {{'SPH': {{'h_max': 1}}}}.")
        for name in (section, *keys):
            if not re.fullmatch(r"[\w.-]+", str(name)):
                raise InputError(f"{name!r} is not the name of a section or a key.")
        lines += [f"{section}:"] + [f"  {name}: {_spelling(f'{section}:{name}', keys[name])}" for name in keys]
    return "\n".join(lines) + "\n"


def plain(name: str, values: ArrayLike) -> NDArray[np.float64]:
    if hasattr(values, "units") or hasattr(values, "unit"):
        raise InputError(f"{name} carry a unit. Convert them to the run's units, and give the bare numbers.")
    return reals(name, values)


def spread(name: str, values: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """One value, or one vector, stands for that of every particle."""
    if values.shape not in (shape, shape[1:], ()):
        raise InputError(f"{name} have the shape {values.shape}, but need {shape}.")
    return np.ascontiguousarray(np.broadcast_to(values, shape))


def _add_species(group: h5py.Group, species: str, fields: Mapping[str, ArrayLike], first_id: int) -> int:
    positions = plain("Coordinates", fields.get("Coordinates", ()))
    if positions.ndim != 2 or positions.shape[1] != 3:
        raise InputError(f"{species} needs Coordinates of the shape (n, 3), also in one or two dimensions.")
    count = len(positions)
    for name, given in {"ParticleIDs": np.arange(first_id, first_id + count), **fields}.items():
        values = np.asarray(given) if name == "ParticleIDs" else plain(name, given)
        columns = (3,) if name == "Velocities" else values.shape[1:]
        group[name] = spread(f"The {name} of {species}", values, (count, *columns))
    return count


def file_image(particles: Particles) -> bytes:
    """The bytes of initial conditions."""
    if len({"ParticleIDs" in fields for fields in particles.values()}) > 1:
        raise InputError("Give ParticleIDs for every species, or for none.")
    image, counts = io.BytesIO(), np.zeros(6, np.int64)
    with h5py.File(image, "w", libver=("earliest", "v110")) as file:
        for species in sorted(particles, key=type_of):
            group = file.create_group(f"PartType{TYPES[species]}")
            counts[TYPES[species]] = _add_species(group, species, particles[species], 1 + int(counts.sum()))
        file.create_group("Header").attrs.update(NumPart_Total=counts, Time=0.0)
    return image.getvalue()
