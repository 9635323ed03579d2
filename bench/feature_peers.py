"""What a user would write in place of Starling's commands. Each function is run as a process, with its own imports."""

import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np

PIXELS = 512


def read_all(path: Path | str) -> dict[str, Any]:
    with h5py.File(path) as file:
        names: list[str] = []
        file.visit(names.append)
        return {name: np.asarray(file[name]) for name in names if isinstance(file[name], h5py.Dataset)}


def _species(path: str) -> tuple[Any, list[tuple[Any, Any]]]:
    """The box, and the positions and masses of the gas and of the dark matter."""
    with h5py.File(path) as file:
        groups = file["PartType0"], file["PartType1"]
        return file["Header"].attrs["BoxSize"], [(group["Coordinates"][:], group["Masses"][:]) for group in groups]


def random(count: str) -> Any:
    rng, rows = np.random.default_rng(1), int(count)
    position = rng.random((rows, 3))
    with h5py.File("theirs.hdf5", "w") as file:
        file["Coordinates"], file["Velocities"] = position, rng.standard_normal((rows, 3), np.float32)
        file["ParticleIDs"] = np.arange(rows)
        for name in "Masses", "InternalEnergy", "SmoothingLength":
            file[name] = np.ones(rows, np.float32)
    return position


def waves(count: str) -> None:
    """The noise, six strains, their source, and three components of each order."""
    import scipy.fft

    side = round(len(random(count)) ** (1 / 3))
    modes = scipy.fft.rfftn(np.random.default_rng(1).standard_normal((side,) * 3))
    for _ in range(13):
        scipy.fft.irfftn(modes)


def neighbours(count: str) -> None:
    from scipy.spatial import KDTree

    tree = KDTree(random(count))
    tree.query(tree.data[tree.indices], [48])


def groups(path: str, length: str) -> None:
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial import KDTree

    box, (_, (dark, _)) = _species(path)
    pairs = KDTree(dark, boxsize=box).query_pairs(float(length), output_type="ndarray")
    links = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(len(dark),) * 2)
    csgraph.connected_components(links, directed=False)


def fft(path: str, side: str) -> None:
    import scipy.fft

    _species(path)
    scipy.fft.rfftn(np.ones((int(side),) * 3, np.float32))


def _save(images: list[Any]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 5.6), dpi=120, layout="constrained")
    for axes, image in zip(figure.subplots(1, len(images), squeeze=False)[0], images, strict=True):
        figure.colorbar(axes.imshow(image, norm="log"))
    figure.savefig("theirs.png")


def histogram(path: str) -> None:
    _save([np.histogram2d(x[:, 0], x[:, 1], PIXELS, weights=mass)[0] for x, mass in _species(path)[1]])


def projection(path: str) -> None:
    import swiftsimio
    from swiftsimio.visualisation import generate_smoothing_lengths
    from swiftsimio.visualisation.projection import project_pixel_grid

    data = swiftsimio.load(path)
    dark = data.dark_matter
    dark.smoothing_length = generate_smoothing_lengths(dark.coordinates, data.metadata.boxsize, kernel_gamma=1.9)
    _save([np.asarray(project_pixel_grid(matter, PIXELS, project="masses")) for matter in (data.gas, dark)])


if __name__ == "__main__":
    peers: Any = read_all, random, waves, neighbours, groups, fft, histogram, projection
    {peer.__name__: peer for peer in peers}[sys.argv[1]](*sys.argv[2:])
