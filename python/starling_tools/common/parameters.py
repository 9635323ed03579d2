"""Sections of a SWIFT parameter file. Cases merge them with the | operator."""

from starling_tools.common.kernels import ETA

Section = dict[str, float | int | str]
Parameters = dict[str, Section]

SNAPSHOT_BASENAME = "snap"


def timeline(end: float, snapshots: int, dt_max: float) -> Parameters:
    """Run from 0 to `end`, with `snapshots` evenly spaced outputs after the initial one."""
    interval = end / snapshots
    return {
        "TimeIntegration": {"time_begin": 0.0, "time_end": end, "dt_min": 1e-9 * end, "dt_max": dt_max},
        "Snapshots": {"basename": SNAPSHOT_BASENAME, "time_first": interval, "delta_time": interval},
        "Statistics": {"time_first": interval, "delta_time": interval},
    }


def expanding_timeline(first_output: float, dlna_max: float) -> Parameters:
    """Outputs at scale factor `first_output` and each doubling of it."""
    outputs = {"scale_factor_first": first_output, "delta_time": 2.0}
    return {
        "TimeIntegration": {"dt_min": 1e-9, "dt_max": dlna_max},
        "Snapshots": {"basename": SNAPSHOT_BASENAME, **outputs},
        "Statistics": dict(outputs),
    }


def with_outputs(sections: Parameters, snapshots: int) -> Parameters:
    """Spread `snapshots` snapshots and a hundred rows of statistics over the run, in time or in ln a."""

    def series(count: int) -> Section:
        if "Cosmology" not in sections:
            interval = float(sections["TimeIntegration"]["time_end"]) / count
            return {"time_first": interval, "delta_time": interval}
        begin, end = (float(sections["Cosmology"][key]) for key in ("a_begin", "a_end"))
        ratio = (end / begin) ** (1 / count)
        return {"scale_factor_first": begin * ratio, "delta_time": ratio}

    return sections | {"Snapshots": sections["Snapshots"] | series(snapshots), "Statistics": series(100)}


def to_text(sections: Parameters) -> str:
    return "\n".join(
        f"{name}:\n" + "".join(f"  {key}: {value}\n" for key, value in section.items())
        for name, section in sections.items()
    )


def cosmology(universe: dict[str, float]) -> Parameters:
    """The expansion history, under SWIFT's keys."""
    return {"Cosmology": dict(universe)}


def sph() -> Parameters:
    """About 48 neighbours and the Courant factor of SWIFT's own hydro tests."""
    return {"SPH": {"resolution_eta": ETA, "CFL_condition": 0.1}}


def gravity(softening: float, mesh: int | None = None) -> Parameters:
    """SWIFT's production accuracy with one softening; periodic boxes also need `mesh`."""
    section: Section = {
        "eta": 0.025,
        "MAC": "adaptive",
        "epsilon_fmm": 0.001,
        "theta_cr": 0.7,
    }
    for frame in ("comoving", "max_physical"):
        for species in ("DM", "baryon"):
            section[f"{frame}_{species}_softening"] = softening
    if mesh is not None:
        section["mesh_side_length"] = mesh
    return {"Gravity": section}


def hernquist_potential(mass: float, scale: float, softening: float) -> Parameters:
    """A fixed halo at the centre of the box."""
    shape = {"mass": mass, "scalelength": scale, "epsilon": softening}
    return {"HernquistPotential": {"useabspos": 0, "position": "[0, 0, 0]", **shape, "timestep_mult": 0.01}}


def unit_newton_constant() -> Parameters:
    """G = 1."""
    return {"PhysicalConstants": {"G": 1.0}}


def scheduler(top_cells: int, leaf_size: int = 100) -> Parameters:
    """Settings that affect only SWIFT's speed; another code may ignore them."""
    return {"Scheduler": {"max_top_level_cells": max(3, top_cells), "cell_split_size": leaf_size}}
