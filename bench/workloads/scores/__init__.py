"""The errors of a finished run, from its snapshots alone: one module for each acceptance case."""

from collections.abc import Callable

from scores import clustered, cosmo, evrard, gresho, plummer, sedov, sod, uniform, zeldovich
from scores.snapshot import Run
from starling_tools.common.arrays import Scores

SCORES: dict[str, Callable[[Run], Scores]] = {
    "sod": sod.score,
    "sedov": sedov.score,
    "gresho": gresho.score,
    "evrard": evrard.score,
    "plummer": plummer.score,
    "zeldovich": zeldovich.score,
    "cosmo": cosmo.score,
    "uniform": uniform.score,
    "clustered": clustered.score,
}
