"""What the program says of itself and of a run, and the manual's agreement with it."""

import os
import pty
import re
import subprocess

import pytest

from harness import REPOSITORY, case_flags, make_case


def test_the_reference_of_keys_is_current(starling, tmp_path):
    page = (REPOSITORY / "docs" / "keys.md").read_text()
    assert page == starling(tmp_path, "--keys").stdout, "Run: build/bin/starling --keys > docs/keys.md"


@pytest.mark.debian
def test_the_help_fits_two_screens_and_the_manual_has_its_flags(starling, tmp_path):
    text = starling(tmp_path, "--help").stdout
    assert len(text.splitlines()) <= 60
    page = (REPOSITORY / "docs" / "parameters.md").read_text()
    assert [flag for flag in re.findall(r"(?<= |,)--[a-z-]+", text) if f"`{flag}" not in page] == []


def test_the_version_names_the_instruction_set_and_the_libraries(starling, tmp_path):
    text = starling(tmp_path, "--version").stdout
    assert re.search(r"^Instruction set: [\w-]+$", text, re.MULTILINE)
    for name in ("Starling", "HDF5", "METIS", "hwloc", "Highway", "fftw"):
        assert re.search(rf"{name}[ -]\d+\.\d+", text), name


def test_a_log_gets_plain_lines_with_the_time_left(starling, tmp_path):
    text = starling.simulate(make_case("uniform", tmp_path), "--steps=4", "--verbose=1").stdout
    lines = [line for line in text.splitlines() if "%  step" in line]
    assert "\033" not in text
    assert [bool(re.search(r", \d+:\d\d left$", line)) for line in lines] == [False, True, True, True, True, False]


def test_the_closing_table_divides_up_the_steps_without_the_tasks_of_the_files(starling, tmp_path):
    text = starling.simulate(make_case("uniform", tmp_path, size=24), "--steps=0", "--verbose=1").stdout
    (steps,) = re.findall(r"^  steps .* (\S+)%$", text, re.MULTILINE)
    parts = re.findall(r"^    \w.* s +(\S+)%$", text, re.MULTILINE)
    assert abs(sum(map(float, parts)) - float(steps)) <= 0.05 * (len(parts) + 1)


def test_a_lone_run_needs_no_temporary_folder_that_others_could_remove(starling, tmp_path):
    case = make_case("uniform", tmp_path)
    starling.simulate(case, "--steps=1", env={"TMPDIR": str(case / "flags" / "tmp")})
    assert (case / "snap_0000.hdf5").exists()


def test_a_terminal_gets_one_line(starling, tmp_path):
    ours, theirs = pty.openpty()
    command = [starling.path, *case_flags(make_case("uniform", tmp_path)), "--steps=2", "--threads=1", "params.yml"]
    subprocess.run(command, cwd=tmp_path, stdout=theirs, stderr=theirs, check=True, timeout=60)
    os.write(theirs, b"\0")
    text = b""
    while not text.endswith(b"\0"):
        text += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    (line,) = (line for line in text.split(b"\n") if b"%  step" in line)
    assert b"step 0" in line
    assert b"step 3" in line
