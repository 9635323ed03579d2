"""Fixtures of the end-to-end tests. STARLING names the program; the default is build/bin/starling."""

import os
from pathlib import Path

import pytest

import synthetic_tables
from harness import REPOSITORY, Program


@pytest.fixture(scope="session")
def starling() -> Program:
    path = Path(os.environ.get("STARLING", REPOSITORY / "build" / "bin" / "starling")).resolve()
    if not path.is_file():
        pytest.fail(f"{path} does not exist. Run ./dev build, or set STARLING.", pytrace=False)
    return Program(path)


@pytest.fixture(scope="session")
def tables(tmp_path_factory) -> Path:
    """A folder with the synthetic tables of galaxy formation."""
    folder = tmp_path_factory.mktemp("tables")
    synthetic_tables.write_wiersma(folder / "coolingtables", all_redshifts=True)
    synthetic_tables.write_ps2020(folder / "ps2020.hdf5")
    synthetic_tables.write_yields(folder / "yieldtables")
    synthetic_tables.write_photometry(folder / "photometry")
    return folder
