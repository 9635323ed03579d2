"""Every way to install gives a program that runs the manual's commands under mpirun, away from the checkout.

pip fetches the dependencies from its usual index.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from harness import LAUNCHER, REPOSITORY, Program, load_snapshot, make_case, snapshots

pytestmark = pytest.mark.install
BUILD = REPOSITORY / "build"


def run(*command: object, cwd: Path, **env: object) -> str:
    settings = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    settings |= {key: str(value) for key, value in env.items()}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=settings, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def follow(page: str, directory: Path, programs: Path, **env: object) -> str:
    """Run a page's shell blocks, but for ./dev's, as one script. Its mpirun is the one that keeps to this machine."""
    script = "".join(re.findall(r"^```sh\n(?!\./dev)(.*?)^```", (REPOSITORY / page).read_text(), re.DOTALL | re.M))
    script = f'mpirun() {{ "$LAUNCHER" "$@"; }}\n{script}'
    return run("bash", "-euc", script, cwd=directory, PATH=f"{programs}:{os.environ['PATH']}", LAUNCHER=LAUNCHER, **env)


def check_program(path: Path, directory: Path) -> None:
    Program(path).simulate(make_case("evrard", directory), "--steps=2", ranks=2)
    assert len(np.loadtxt(directory / "timesteps.txt")) == 4
    assert load_snapshot(snapshots(directory)[0])["PartType0/Masses"].sum() == pytest.approx(1)


@pytest.fixture(scope="module")
def url(tmp_path_factory) -> str:
    """Of a repository whose one commit is the working tree."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=REPOSITORY).splitlines():
        if (REPOSITORY / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, copy / name)
    run("sh", "-c", "git init -q && git add . && git -c user.name=t -c user.email=t@localhost commit -qm t", cwd=copy)
    return f"starling @ git+file://localhost{copy}@{run('git', 'rev-parse', 'HEAD', cwd=copy).strip()}"


@pytest.fixture(scope="module")
def programs(tmp_path_factory, url) -> Path:
    """bin/ of a new environment, into which a wheel was built and installed."""
    home = tmp_path_factory.mktemp("pip")
    run(sys.executable, "-m", "venv", "venv", cwd=home)
    # Laid out like the checkout's build, it finds every object in ccache.
    cached = {"CXX": os.environ.get("CXX", "c++"), "TMPDIR": home}
    cached |= {"CMAKE_CXX_COMPILER_LAUNCHER": "ccache", "CCACHE_BASEDIR": home}
    pip = [home / "venv/bin/pip", "--cache-dir", home / "cache"]
    run(*pip, "wheel", "--no-deps", url, cwd=home, SKBUILD_BUILD_DIR="build", **cached)
    run(pip[0], "install", "--no-compile", *home.glob("starling-*.whl"), cwd=home)
    return home / "venv/bin"


def test_the_wheel_takes_a_user_through_the_first_run(programs, tmp_path):
    assert "are in order" in follow("docs/first-run.md", tmp_path, programs)
    for name in ("snap_0010.png", "snap.gif", "history.png", "timeline.png"):
        assert (tmp_path / "blast" / name).stat().st_size > 10_000


def test_the_python_example_runs_from_the_wheel_alone_and_on_two_ranks(programs, tmp_path):
    shutil.copy(REPOSITORY / "examples/python/cooling_blast.py", tmp_path)
    run(programs / "pip", "install", "mpi4py", cwd=tmp_path)
    alone = run(programs / "python", "cooling_blast.py", cwd=tmp_path)
    first, *_, last = map(float, re.findall(r"to (\S+)$", alone, re.M))
    assert first == pytest.approx(1.01, rel=0.01)
    assert last < 0.6
    (tmp_path / "cooling_blast.png").unlink()
    assert run(LAUNCHER, "-np", 2, programs / "python", "cooling_blast.py", "--mpi", cwd=tmp_path) == alone
    assert (tmp_path / "cooling_blast.png").stat().st_size > 10_000


def test_the_manuals_python_runs(programs, tmp_path):
    run(programs / "starling-tools", "ics", "sedov", ".", "--size=16", cwd=tmp_path)
    blocks = re.findall(r"^```python\n(.*?)^```", (REPOSITORY / "docs/python.md").read_text(), re.DOTALL | re.M)
    run(programs / "python", "-c", "".join(blocks), cwd=tmp_path)
    assert (tmp_path / "saved.hdf5").exists()


def test_the_readme_draws_its_picture(programs, tmp_path):
    follow("README.md", tmp_path, programs)
    assert (tmp_path / "box/snap_0010.png").stat().st_size > 100_000


def test_pip_installs_from_a_git_url(programs, url, tmp_path):
    """pip keeps the wheel that it built of this commit, and does not compile it again."""
    run(programs / "pip", "uninstall", "--yes", "starling", cwd=tmp_path)
    assert not (programs / "starling").exists()
    run(programs / "pip", "--cache-dir", programs.parents[1] / "cache", "install", url, cwd=tmp_path)
    place = run(programs / "python", "-c", "import starling; print(starling.__file__)", cwd=tmp_path)
    assert place.startswith(str(programs.parent))
    assert "timeline" in run(programs / "starling-tools", "--help", cwd=tmp_path)
    check_program(programs / "starling", tmp_path)


def test_cmake_installs_a_package_on_which_the_examples_build(programs, tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first", cwd=tmp_path)
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    check_program(prefix / "bin/starling", tmp_path / "run")
    output = follow("docs/extending.md", tmp_path, programs, PREFIX=prefix)

    peak, exact = map(float, re.search(r"peak (\S+), exact (\S+)", output).groups())
    assert peak == pytest.approx(exact, abs=1e-11)
    first, last = (load_snapshot(snapshots(tmp_path / "sphere")[index]) for index in (0, -1))
    offset, velocity, phase = first["PartType1/Coordinates"] - 32, first["PartType1/Velocities"], 0.5 * 10
    expected = offset * np.cos(phase) + velocity / 0.5 * np.sin(phase)
    np.testing.assert_allclose(last["PartType1/Coordinates"] - 32, expected, atol=2e-3)

    # Only the drag takes angular momentum away, until viscosity spreads the vortex to the box's faces.
    first, last = (load_snapshot(snapshots(tmp_path / "vortex")[index]) for index in (0, -1))
    before, after = (np.cross(gas["PartType0/Coordinates"] - 0.5, gas["PartType0/Velocities"]) for gas in (first, last))
    assert after[:, 2].sum() / before[:, 2].sum() == pytest.approx(np.exp(-0.1 / 0.5), rel=0.005)


C_PROJECT = """cmake_minimum_required(VERSION 3.22)
project(pair C)
find_package(Starling REQUIRED)
add_executable(pair pair.c)
target_link_libraries(pair Starling::starling)
"""
C_PROGRAM = r"""#include <starling/coulomb.h>
#include <stdio.h>
int main(void) {
  double positions[] = {0, 0, 0, 0, 0, 4}, charges[] = {2, -3}, energy = 0;
  starling_coulomb* solver;
  if (starling_coulomb_create(1e-6, 0, 1, &solver)) return 1;
  starling_coulomb_solve(solver, 2, positions, charges, NULL, NULL, NULL, &energy);
  printf("%g\n", energy);
}
"""


def test_a_project_in_c_alone_links_the_installed_library(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix", cwd=tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(C_PROJECT)
    (tmp_path / "pair.c").write_text(C_PROGRAM)
    run("sh", "-c", "cmake -B build && cmake --build build", cwd=tmp_path, CMAKE_PREFIX_PATH=tmp_path / "prefix")
    assert float(run("build/pair", cwd=tmp_path)) == pytest.approx(2 * -3 / 4)


def test_the_debian_package_names_its_dependencies_and_runs(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (package,) = tmp_path.glob("starling_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends", cwd=tmp_path)
    assert all(name in depends for name in ("mpi-default-bin", "libhdf5", "libmetis", "libfftw3", "libhwloc"))
    run("dpkg-deb", "--extract", package, "root", cwd=tmp_path)
    assert list(tmp_path.glob("root/usr/lib/**/cmake/Starling/StarlingConfig.cmake"))
    check_program(tmp_path / "root/usr/bin/starling", tmp_path / "run")
