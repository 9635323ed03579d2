#!/usr/bin/env python3
"""Pack the program, its libraries, Open MPI's launcher and two cases into one archive.

On any x86-64 Linux machine, with nothing installed:  tar xzf ARCHIVE && starling-scaling/measure.sh
"""

import argparse
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import numpy as np

from starling_tools.cases import CASES

HERE = Path(__file__).resolve().parent
STEPS = {"uniform": 6, "clustered": 64}

# A job on one host needs none of these plug-ins, which would bring many more libraries.
NEEDLESS_PLUGINS = re.compile(r"openib|ofi|ucx|uct|psm|usnic|verbs|romio|lustre|gpfs|pvfs|slurm|netlink|curl|munge")


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True).stdout


def add(source: Path, target: Path, libraries: Path) -> None:
    """With the libraries that it needs."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    for name, place, loader in re.findall(r"^\t(?:(\S+) => (/\S+)|(/\S+)) ", output_of("ldd", source), re.M):
        shutil.copy(place or loader, libraries / (name or "ld.so"))


def add_plugins(source: Path, target: Path) -> None:
    for plugin in source.glob("*mca_*.so"):
        if not NEEDLESS_PLUGINS.search(plugin.name):
            add(plugin, target / plugin.name, target.parent)


def add_programs(root: Path, starling: Path) -> None:
    libraries = root / "lib"
    libraries.mkdir(parents=True)
    folders = dict(re.findall(r"^path:(\w+):(.*)$", output_of("ompi_info", "--path", "all", "--parsable"), re.M))
    add(starling, root / "bin/starling", libraries)
    add(Path(folders["bindir"]) / "orterun", root / "bin/mpirun", libraries)
    add_plugins(Path(folders["pkglibdir"]), libraries / "openmpi")
    pmix = re.findall(r"libpmix\S+ => (\S+)", output_of("ldd", libraries / "openmpi/mca_pmix_ext3x.so"))[0]
    add_plugins(Path(pmix).resolve().parent / "pmix", libraries / "pmix")
    shutil.copytree(folders["pkgdatadir"], root / "share", ignore=shutil.ignore_patterns("[!h]*"))


def add_case(root: Path, name: str, size: int | None) -> None:
    """measure.sh tiles its box."""
    setup = CASES[name].build(size or CASES[name].DEFAULT_SIZE, np.random.default_rng(1))
    setup.flags += f" --steps={STEPS[name]}"
    setup.write(root / name)
    (root / name / "mesh").write_text(str(setup.parameters.get("Gravity", {}).get("mesh_side_length", 16)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("archive", type=Path, help="such as starling-scaling.tar.gz")
    parser.add_argument("--starling", type=Path, default=HERE.parents[1] / "build/bin/starling")
    parser.add_argument("--size", type=int, help="the linear resolution of the cases, before they are tiled")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(options.archive, "x:gz") as archive:
        root = Path(scratch) / "starling-scaling"
        add_programs(root, options.starling)
        for name in STEPS:
            add_case(root, name, options.size)
        shutil.copy(HERE / "measure.sh", root)
        archive.add(root, root.name)
    print(f"{options.archive}: {options.archive.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
