"""Includes point one way, and each outside library stays in the layers that wrap it."""

import functools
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
PHYSICS = ("base", "simd", "particles", "time", "space", "fmm", "physics", "module")
MACHINERY = {"comm", "io", "numa", "tasks", "partition", "thread", "mutex", "condition_variable"}


def includes(folder: str) -> list[tuple[str, str]]:
    """Pairs of a file and a header that it names."""
    files = [path for path in (REPOSITORY / folder).rglob("*") if path.suffix in (".cpp", ".hpp", ".h")]
    assert files, folder
    pattern = re.compile(r'^\s*#\s*include\s*[<"](.+?)[>"]', re.MULTILINE)
    return [
        (str(path.relative_to(REPOSITORY)), header) for path in files for header in pattern.findall(path.read_text())
    ]


@functools.cache
def layers() -> dict[str, str]:
    """Folders by name, lowest first, as the build lists them."""
    listed = re.search(r"foreach\(layer IN ITEMS (.*?)\)", (REPOSITORY / "CMakeLists.txt").read_text(), re.DOTALL)
    return {folder.removeprefix("src/"): folder for folder in listed[1].split()}


def top(header: str) -> str:
    return header.partition("/")[0]


def layer_of(path: str) -> str | None:
    return next((name for name in layers() if path.removeprefix("src/").startswith(name + "/")), None)


def test_every_source_file_is_in_a_layer():
    paths = [str(path.relative_to(REPOSITORY)) for path in REPOSITORY.glob("src/**/*.?pp")]
    assert "src/physics/hydro/schemes/sphenix.cpp" in paths
    assert [path for path in paths if layer_of(path) is None] == []


def test_a_layer_includes_only_those_below_it():
    names = list(layers())
    for place, folder in enumerate(layers().values()):
        above = names[place + 1 :]
        assert [pair for pair in includes(folder) if layer_of(pair[1]) in above or top(pair[1]) in ("..", "src")] == []


def test_outside_libraries_stay_in_their_wrappers():
    for name, folder in layers().items():
        assert [pair for pair in includes(folder) if name not in WRAPPERS.get(pair[1], {name})] == []


def test_physics_knows_no_messages_files_or_threads():
    assert [pair for name in PHYSICS for pair in includes(f"src/{name}") if top(pair[1]) in MACHINERY] == []


def test_only_the_program_touches_signals_and_the_allocator():
    owners = {file for file, header in includes("src") if header in ("csignal", "signal.h", "malloc.h")}
    assert {layer_of(file) for file in owners} == {"app"}, owners


def test_installed_headers_include_only_each_other_and_the_standard_library():
    standard = re.compile(r"[a-z_]+|std(def|int|bool)\.h")
    pairs = includes("include/starling")
    assert [pair for pair in pairs if top(pair[1]) != "starling" and not standard.fullmatch(pair[1])] == []
