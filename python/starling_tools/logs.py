"""The columns of a run's statistics.txt and timesteps.txt."""

import re
from pathlib import Path

import numpy as np

from starling_tools.common.arrays import Floats
from starling_tools.errors import UserError
from starling_tools.figures import UnitNames


def _read(directory: Path, key: str, name: str, columns: int) -> tuple[UnitNames, Floats]:
    """The columns of a log, whose name `key` may have changed. A last line that is still being written is left out."""
    used = directory / "used_parameters.yml"
    renamed = re.search(f"^  {key}: (.+)$", used.read_text(errors="replace"), re.MULTILINE) if used.exists() else None
    path = directory / f"{renamed[1] if renamed else name}.txt"
    text = path.read_text(errors="replace")
    units = re.search(r"^# Units: (\S+) g, (\S+) cm, (\S+) s$", text, re.MULTILINE)
    rows = [line for line in text.split("\n")[:-1] if line.strip() and not line.startswith("#")]
    try:
        if units and rows:
            return UnitNames(*map(float, units.groups())), np.loadtxt(rows, ndmin=2, usecols=range(columns)).T
    except ValueError:
        pass
    raise UserError(f"{path} is not a log of Starling's with at least one row.")


def read_statistics(directory: Path) -> tuple[UnitNames, Floats]:
    return _read(directory, "energy_file_name", "statistics", 16)


def read_steps(directory: Path) -> tuple[UnitNames, Floats]:
    return _read(directory, "timestep_file_name", "timesteps", 15)
