"""Prepare Starling's simulations and draw their results."""

import argparse
import importlib
import sys
from collections.abc import Sequence
from typing import NoReturn

from starling_tools.errors import UserError

# Only the chosen command is imported: the libraries of some take seconds to load.
COMMANDS = {
    "ics": ("starling_tools.ics", "write a directory that is ready to run"),
    "tables": ("starling_tools.tables.command", "write cooling and yield tables for galaxy formation"),
    "plot": ("starling_tools.plot.command", "draw a snapshot, a film, or the history of a run"),
    "timeline": ("starling_tools.timeline.command", "draw the tasks of a step and the partition of the box"),
    "campaign": ("starling_tools.campaign.command", "run a scaling study, here or under Slurm"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See {self.prog} --help.")


def _run(words: Sequence[str]) -> int:
    parser = _Parser(prog="starling-tools", description=__doc__)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter)
        if words and words[0] == name:
            module = importlib.import_module(module_name)
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    options = parser.parse_args(words)
    return options.run(options) or 0


def main(words: Sequence[str] | None = None) -> int:
    """Returns the exit status: 2 for bad input, 1 for a failure."""
    try:
        return _run(sys.argv[1:] if words is None else words)
    except UserError as error:
        message, status = str(error), 2
    except OSError as error:
        message, status = f"{error.filename}: {error.strerror}." if error.filename else str(error), 2
    except MemoryError:
        message, status = "There is not enough memory.", 1
    except KeyboardInterrupt:
        message, status = "Interrupted.", 130
    print("starling-tools:", *message.splitlines(), file=sys.stderr)
    return status
