"""Regular and quasi-regular point sets."""

import numpy as np

from starling_tools.common.arrays import Floats


def cubic(cells: tuple[int, int, int], spacing: float, offset: float = 0.5) -> Floats:
    """One point per cell, `offset` cell widths from its corner along each axis."""
    return (np.indices(cells).reshape(3, -1).T + offset) * spacing


def bcc(cells: tuple[int, int, int], spacing: float) -> Floats:
    """Body-centred cubic lattice: two points per cell, none on a face of the box."""
    return np.vstack([cubic(cells, spacing, 0.25), cubic(cells, spacing, 0.75)])


def ball(across: int) -> Floats:
    """The part of a body-centred lattice that lies in the unit ball. No point is at the centre."""
    points = bcc((across,) * 3, 2.0 / across) - 1.0
    return points[np.linalg.norm(points, axis=1) < 1.0]


def nearest_image(separation: Floats, box: Floats | float) -> Floats:
    """Shortest periodic equivalent of each separation."""
    return separation - box * np.round(separation / box)


def wrap(positions: Floats, box: Floats | float) -> Floats:
    """Map into [0, box); a bare modulo rounds tiny negative values up to `box` itself."""
    wrapped = np.mod(positions, box)
    return np.where(wrapped < box, wrapped, 0.0)


def _on_sphere(first: Floats, second: Floats) -> Floats:
    z = 2.0 * first - 1.0
    ring, angle = np.sqrt(1.0 - z * z), 2.0 * np.pi * second
    return np.column_stack([ring * np.cos(angle), ring * np.sin(angle), z])


def random_directions(count: int, rng: np.random.Generator) -> Floats:
    """Independent isotropic unit vectors."""
    return _on_sphere(rng.random(count), rng.random(count))


def even_directions(count: int, rng: np.random.Generator) -> Floats:
    """Unit vectors of which any consecutive run covers the sphere evenly."""
    plastic_number = 1.324717957244746
    index = np.arange(count)
    return _on_sphere(
        (rng.random() + index / plastic_number) % 1.0,
        (rng.random() + index / plastic_number**2) % 1.0,
    )


def radial_motion(offset: Floats, velocity: Floats) -> tuple[Floats, Floats]:
    """Distance from the origin and velocity away from it."""
    radius = np.linalg.norm(offset, axis=1)
    return radius, np.sum(offset * velocity, axis=1) / np.maximum(radius, 1e-12)
