#!/usr/bin/env python3
"""Write ics.hdf5: a lattice of matter, displaced by a Gaussian field in the Zel'dovich approximation.

Starling splits each particle into dark matter and gas. The spectrum is a power law, which is near enough to the
real one over the scales of this box for a demonstration, but not for science.
"""

import argparse

import h5py
import numpy as np
from numpy.typing import NDArray

LITTLE_H, OMEGA_M, A_BEGIN = 0.7, 0.3, 0.02  # As in params.yml.
BOX = 32.0  # Mpc
CRITICAL_DENSITY = 27.7537 * LITTLE_H**2  # 10^10 solar masses / Mpc^3
EARLY_GROWTH = 1.28  # The growth factor over a, while matter dominates, if it is 1 today.


def power_today(k: NDArray[np.float64]) -> NDArray[np.float64]:
    """In Mpc^3, for k in 1/Mpc."""
    return 110 / k**2


def displacements(side: int, seed: int) -> NDArray[np.float64]:
    """At A_BEGIN, for each site of the lattice."""
    axis = 2 * np.pi * np.fft.fftfreq(side, BOX / side)
    k = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"))
    size = np.linalg.norm(k, axis=0)
    size[0, 0, 0] = np.inf  # The mean density is not perturbed.
    noise = np.fft.fftn(np.random.default_rng(seed).standard_normal(size.shape))
    contrast = EARLY_GROWTH * A_BEGIN * noise * np.sqrt(power_today(size) * (side / BOX) ** 3)
    return np.fft.ifftn(1j * k * contrast / size**2, axes=(1, 2, 3)).real.reshape(3, -1).T


def write(side: int, seed: int) -> None:
    count = side**3
    shift = displacements(side, seed)
    hubble = 100 * LITTLE_H * np.sqrt(OMEGA_M / A_BEGIN**3 + 1 - OMEGA_M)
    with h5py.File("ics.hdf5", "w") as file:
        file.create_group("Header").attrs.update(
            BoxSize=BOX,
            Redshift=1 / A_BEGIN - 1,
            NumPart_Total=[0, count],
            MassTable=[0, OMEGA_M * CRITICAL_DENSITY * BOX**3 / count],
        )
        matter = file.create_group("PartType1")
        matter["Coordinates"] = (np.indices((side,) * 3).reshape(3, -1).T + 0.5) * BOX / side + shift
        matter["Velocities"] = A_BEGIN * hubble * shift
        matter["ParticleIDs"] = np.arange(1, count + 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=16, help="particles along a side (default: 16)")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.side < 8:
        parser.error("--side must be at least 8, so that a kernel fits in the box")
    write(arguments.side, arguments.seed)


if __name__ == "__main__":
    main()
