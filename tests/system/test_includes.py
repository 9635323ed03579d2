"""Includes point one way, and each outside library stays in the layers that wrap it."""

import re

from harness import REPOSITORY

# `about` only asks each library for its version.
WRAPPERS = {
    "mpi.h": {"comm", "about"},
    "metis.h": {"partition", "about"},
    "hdf5.h": {"io", "about"},
    "hwloc.h": {"numa", "about"},
    "fftw3.h": {"mesh", "about"},
}
PHYSICS = ("base", "simd", "time", "space", "sph", "fmm", "gravity", "potentials")
MACHINERY = {"comm", "io", "numa", "tasks", "partition", "thread", "mutex", "condition_variable"}


def includes(folder: str) -> list[tuple[str, str]]:
    """Pairs of a file and a header that it names."""
    files = [path for path in (REPOSITORY / folder).iterdir() if path.suffix in (".cpp", ".hpp", ".h")]
    assert files, folder
    pattern = re.compile(r'^\s*#\s*include\s*[<"](.+?)[>"]', re.MULTILINE)
    return [(f"{folder}/{path.name}", header) for path in files for header in pattern.findall(path.read_text())]


def layers() -> dict[str, str]:
    """Folders by name, lowest first, as the build lists them."""
    listed = re.search(r"foreach\(layer IN ITEMS (.*?)\)", (REPOSITORY / "CMakeLists.txt").read_text(), re.DOTALL)
    return {folder.removeprefix("src/"): folder for folder in listed[1].split()}


def top(header: str) -> str:
    return header.partition("/")[0]


def test_every_folder_is_a_layer():
    assert {path.parent.name for path in REPOSITORY.glob("src/*/*pp")} <= set(layers())


def test_a_layer_includes_only_those_below_it():
    names = list(layers())
    for place, folder in enumerate(layers().values()):
        assert [pair for pair in includes(folder) if top(pair[1]) in [*names[place + 1 :], "..", "src"]] == []


def test_outside_libraries_stay_in_their_wrappers():
    for name, folder in layers().items():
        assert [pair for pair in includes(folder) if name not in WRAPPERS.get(pair[1], {name})] == []


def test_physics_knows_no_messages_files_or_threads():
    assert [pair for name in PHYSICS for pair in includes(layers()[name]) if top(pair[1]) in MACHINERY] == []


def test_installed_headers_include_only_each_other_and_the_standard_library():
    standard = re.compile(r"[a-z_]+|std(def|int|bool)\.h")
    pairs = includes("include/starling")
    assert [pair for pair in pairs if top(pair[1]) != "starling" and not standard.fullmatch(pair[1])] == []
