"""Write the folders coolingtables and yieldtables, for the sections EAGLECooling and EAGLEFeedback.

They hold simple published rates and yields, and not those on which EAGLE was calibrated.
"""

import argparse
from pathlib import Path

from starling_tools.common.eagle import COOLING_FOLDER, YIELD_FOLDER
from starling_tools.errors import UserError
from starling_tools.tables import cooling, yields


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", type=Path, nargs="?", default=Path(), help="where to write (default: here)")
    parser.add_argument("--force", action="store_true", help="replace the tables if they exist")


def write(directory: Path, all_redshifts: bool = True) -> None:
    cooling.write(directory / COOLING_FOLDER, all_redshifts)
    yields.write(directory / YIELD_FOLDER, yields.published())


def run(options: argparse.Namespace) -> None:
    folders = [options.directory / name for name in (COOLING_FOLDER, YIELD_FOLDER)]
    for folder in folders:
        if folder.exists() and not options.force:
            raise UserError(f"{folder} exists. Name another directory, or pass --force.")
    write(options.directory)
    print(*folders, sep="\n")
