"""Write ics.hdf5, params.yml and flags: all that a run needs."""

import argparse
import dataclasses
import shlex
from pathlib import Path

import numpy as np

from starling_tools import glass
from starling_tools.arguments import between, whole
from starling_tools.cases import CASES, box, check_size, disc, size_for, zoom
from starling_tools.common import eagle, parameters
from starling_tools.common.power_table import PowerTable
from starling_tools.common.setup import FILES, Setup
from starling_tools.errors import UserError
from starling_tools.exact.linear_theory import Cosmology


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared = argparse.ArgumentParser(add_help=False)
    add = shared.add_argument
    add("directory", type=Path, nargs="?", help="where to write (default: the name of the case)")
    sizes = shared.add_mutually_exclusive_group()
    sizes.add_argument("--size", type=whole(1), metavar="N", help="the linear resolution")
    sizes.add_argument("--particles", type=between(0, 1e15), metavar="N", help="about this many particles, such as 1e6")
    add("--snapshots", type=whole(1, 9999), default=10, metavar="N", help="after the first (default: %(default)s)")
    add("--seed", type=whole(0, 2**64), default=1, help="of the random numbers (default: %(default)s)")
    add("--force", action="store_true", help="replace the files if they exist")

    cases = parser.add_subparsers(dest="case", metavar="CASE", required=True)
    for name, case in CASES.items():
        summary = (case.__doc__ or "").splitlines()[0]
        command = cases.add_parser(name, parents=[shared], help=summary, description=summary)
        if case is box:
            _add_box_arguments(command)
        if case is zoom:
            _add_zoom_arguments(command)
        if case is disc:
            command.add_argument("--live-halo", action="store_true", help="of particles, and not a fixed potential")
    glass.add_arguments(cases.add_parser("glass", help=glass.__doc__, description=glass.__doc__))


def _add_universe_arguments(parser: argparse.ArgumentParser, usual: box.Model) -> None:
    add = parser.add_argument_group("the box and its universe, which is flat").add_argument

    def number(flag: str, low: float, high: float, default: float, meaning: str) -> None:
        add(flag, type=between(low, high), default=default, metavar="X", help=f"{meaning} (default: {default:g})")

    number("--side", 1e-3, 1e5, usual.side, "in Mpc, with no factor of h")
    number("--redshift", 0, 1e4, 1 / usual.a_begin - 1, "at the start")
    number("--h", 0.1, 2, usual.universe.h, "H0 over 100 km/s/Mpc")
    number("--omega-m", 0.01, 1.000001, usual.universe.omega_m, "all matter")
    number("--omega-b", 0, 1, usual.universe.omega_b, "baryons")
    number("--ns", -3, 3, usual.universe.spectral_index, "the spectral index, without --power")
    add("--sigma8", type=between(0, 10), metavar="X", help=f"(default: {usual.universe.sigma_8}, or that of --power)")
    add("--power", type=Path, metavar="FILE", help="k in h/Mpc and linear P(k) in (Mpc/h)^3 at z = 0, as from CAMB")


def _add_zoom_arguments(parser: argparse.ArgumentParser) -> None:
    _add_universe_arguments(parser, zoom.MODEL)
    usual, add = zoom.Region(), parser.add_argument
    add("--levels", type=whole(1, 10), default=usual.levels, help="halvings of the box to the region (default: 3)")
    add("--peak", type=between(-10, 10), default=usual.peak, help="its linear density contrast today (default: 2.5)")
    parser.set_defaults(order=1, fixed=False, no_gas=True)


def _add_box_arguments(parser: argparse.ArgumentParser) -> None:
    usual, add = box.Model(), parser.add_argument
    _add_universe_arguments(parser, usual)
    add("--order", type=int, choices=(1, 2), default=usual.order, help="of the displacements (default: %(default)s)")
    add("--fixed", action="store_true", help="give each mode its mean amplitude, and only a random phase")
    add("--no-gas", action="store_true", help="make all matter collisionless")


def _box_model(options: argparse.Namespace) -> box.Model:
    if options.omega_b >= options.omega_m:
        raise UserError("--omega-b must be below --omega-m, which includes it.")
    universe = Cosmology(options.h, options.omega_m, options.omega_b, spectral_index=options.ns)
    return box.Model(
        universe=dataclasses.replace(universe, sigma_8=options.sigma8 or universe.sigma_8),
        side=options.side,
        a_begin=1 / (1 + options.redshift),
        power=PowerTable(options.power, options.h, options.sigma8) if options.power else None,
        order=options.order,
        fixed=options.fixed,
        gas=not options.no_gas,
    )


def _build(options: argparse.Namespace) -> Setup:
    case, rng = CASES[options.case], np.random.default_rng(options.seed)
    size = options.size or case.DEFAULT_SIZE
    if options.particles:
        # The count of a box includes its gas.
        size = size_for(case, options.particles * (2 if case is box and options.no_gas else 1))
    check_size(options.case, size)
    if case is disc:
        return disc.build(size, rng, options.live_halo)
    if case is zoom:
        return zoom.build(size, rng, _box_model(options), zoom.Region(options.levels, options.peak))
    return box.build(size, rng, _box_model(options)) if case is box else case.build(size, rng)


def run(options: argparse.Namespace) -> None:
    if options.case == "glass":
        return glass.run(options)
    directory: Path = options.directory or Path(options.case)
    tables = (eagle.COOLING_FOLDER, eagle.YIELD_FOLDER) if CASES[options.case] is disc else ()
    for path in (directory / name for name in (*FILES, *tables)):
        if path.exists() and not options.force:
            raise UserError(f"{path} exists. Name another directory, or pass --force.")
    setup = _build(options)
    setup.case = options.case
    setup.parameters = parameters.with_outputs(setup.parameters, options.snapshots)
    setup.write(directory)
    print(f"{setup.count:,} particles. To run them:")
    print(f"  cd {shlex.quote(str(directory))} && starling {setup.flags} params.yml")
