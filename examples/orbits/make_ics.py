#!/usr/bin/env python3
"""Write ics.hdf5: test particles that start 8 kpc from the centre, at up to the circular speed."""

import argparse

import h5py
import numpy as np

BOX, RADIUS = 100.0, 8.0  # kpc
HALO_MASS, HALO_SCALE = 100.0, 20.0  # As in params.yml.
NEWTON = 43009.2  # kpc (km/s)^2 / (10^10 solar masses)


def write(count: int) -> None:
    circular_speed = np.sqrt(NEWTON * HALO_MASS * RADIUS) / (RADIUS + HALO_SCALE)
    with h5py.File("ics.hdf5", "w") as file:
        file.create_group("Header").attrs.update(BoxSize=BOX, NumPart_Total=[0, count], MassTable=[0, 1e-10])
        bodies = file.create_group("PartType1")
        bodies["Coordinates"] = np.tile([BOX / 2 + RADIUS, BOX / 2, BOX / 2], (count, 1))
        bodies["Velocities"] = np.outer(np.linspace(1, 0.2, count), [0, circular_speed, 0])
        bodies["ParticleIDs"] = np.arange(1, count + 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=9, help="the number of orbits (default: 9)")
    count = parser.parse_args().count
    if count < 1:
        parser.error("--count must be at least 1")
    write(count)


if __name__ == "__main__":
    main()
