"""Fixtures of the end-to-end tests. STARLING names the program; the default is build/bin/starling."""

import os
from pathlib import Path

import pytest

from harness import REPOSITORY, Program


@pytest.fixture(scope="session")
def starling() -> Program:
    path = Path(os.environ.get("STARLING", REPOSITORY / "build" / "bin" / "starling")).resolve()
    if not path.is_file():
        pytest.fail(f"{path} does not exist. Run ./dev build, or set STARLING.", pytrace=False)
    return Program(path)
