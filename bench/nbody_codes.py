"""How Starling, PKDGRAV3 and GADGET-4 each carry one box of dark matter from redshift 49 to today.

Lengths are in Mpc, masses in 1e10 Msun and velocities in km/s. All three get the same softening, as that of a Plummer
sphere with the same central potential, and the same step criterion, dt = sqrt(2 eta softening / acceleration).
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import yaml

from process_cost import LOG, ProcessCost, cost_of
from starling_tools.common.arrays import Floats

LITTLE_H, OMEGA_M, A_BEGIN = 0.6777, 0.307, 0.02
SPACING = 100 / 64 / LITTLE_H
SOFTENING = SPACING / 35
GRAMS, CENTIMETRES, CM_PER_SECOND = 1.98841e43, 3.08567758e24, 1e5
NEWTON = 6.6743e-8 * GRAMS / CENTIMETRES / CM_PER_SECOND**2

Settings = dict[str, str]


@dataclass(frozen=True)
class Box:
    file: Path
    size: int

    @property
    def side(self) -> float:
        return self.size * SPACING

    def read(self, field: str) -> Floats:
        return _dark_matter(self.file, field)


@dataclass(frozen=True)
class Outcome:
    cost: ProcessCost
    updates: int
    positions: Floats


@dataclass(frozen=True)
class Code:
    name: str
    run: Callable[[Path, Path, Settings, Box], Outcome]  # Of the folder, the program, all its settings and the box.
    defaults: Settings


def _dark_matter(path: Path, field: str) -> Floats:
    with h5py.File(path) as file:
        return file["PartType1"][field][:].astype("f8")


def _logged_sum(folder: Path, pattern: str) -> int:
    return round(sum(map(float, re.findall(pattern, (folder / LOG).read_text()))))


def _run_starling(folder: Path, program: Path, settings: Settings, box: Box) -> Outcome:
    only_today = {"scale_factor_first": 1.0, "delta_time": 1 / A_BEGIN}
    sections = {
        "InternalUnitSystem": yaml.safe_load(box.file.with_name("params.yml").read_text())["InternalUnitSystem"],
        "InitialConditions": {"file_name": str(box.file), "periodic": 1},
        "Cosmology": {"h": LITTLE_H, "Omega_cdm": OMEGA_M, "Omega_b": 0, "Omega_lambda": 1 - OMEGA_M}
        | {"a_begin": A_BEGIN, "a_end": 1},
        "TimeIntegration": {"dt_min": 1e-9, "dt_max": float(settings["dlna"])},
        "Snapshots": {"basename": "snap"} | only_today,
        "Statistics": only_today,
        "Restarts": {"enable": 0},
        "Gravity": {
            "MAC": "adaptive",
            "theta_cr": 0.7,
            "eta": float(settings["eta"]),
            "epsilon_fmm": float(settings["epsilon"]),
            "a_smooth": float(settings["smooth"]),
            "r_cut_max": float(settings["cut"]),
            "mesh_side_length": 2 * round(float(settings["mesh"]) * box.size / 2),
            "comoving_DM_softening": SOFTENING,
            "max_physical_DM_softening": SOFTENING,
        },
    }
    (folder / "params.yml").write_text(yaml.safe_dump(sections))
    keys = [f"--param={key}:{value}" for key, value in settings.items() if ":" in key]
    cost = cost_of(folder, program, "--cosmology", "--self-gravity", "--threads=1", *keys, "params.yml", mpi=True)
    updates = int(np.loadtxt(folder / "timesteps.txt", usecols=8).sum())
    return Outcome(cost, updates, _dark_matter(max(folder.glob("snap_*.hdf5")), "Coordinates"))


def _write_for_gadget4(path: Path, box: Box) -> None:
    counts = np.array([0, box.size**3], "u8")
    with h5py.File(path, "w") as file:
        header = file.create_group("Header").attrs
        header.update(NumPart_ThisFile=counts, NumPart_Total=counts, MassTable=[0, box.read("Masses")[0]])
        header.update(BoxSize=box.side, Time=A_BEGIN, Redshift=1 / A_BEGIN - 1, NumFilesPerSnapshot=1)
        file["PartType1/Coordinates"] = box.read("Coordinates")
        file["PartType1/Velocities"] = (box.read("Velocities") / np.sqrt(A_BEGIN)).astype("f4")
        file["PartType1/ParticleIDs"] = np.arange(1, box.size**3 + 1, dtype="u4")


def _run_gadget4(folder: Path, program: Path, settings: Settings, box: Box) -> Outcome:
    _write_for_gadget4(folder / "ics.hdf5", box)
    (folder / "outputs.txt").write_text("1.0\n")
    pairs = f"""
        InitCondFile ics  ICFormat 3  OutputDir out  SnapshotFileBase snap  SnapFormat 3  NumFilesPerSnapshot 1
        OutputListOn 1  OutputListFilename outputs.txt  TimeBetSnapshot 0  TimeOfFirstSnapshot 0  TimeBetStatistics 10
        MaxFilesWithConcurrentIO 1  TimeLimitCPU 1e6  CpuTimeBetRestartFile 1e6  MaxMemSize {200 + box.size**3 // 1500}
        ComovingIntegrationOn 1  TimeBegin {A_BEGIN}  TimeMax 1  BoxSize {box.side}
        Omega0 {OMEGA_M}  OmegaLambda {1 - OMEGA_M}  OmegaBaryon 0  HubbleParam 1  Hubble {100 * LITTLE_H}
        UnitLength_in_cm {CENTIMETRES}  UnitMass_in_g {GRAMS}  UnitVelocity_in_cm_per_s {CM_PER_SECOND}
        GravityConstantInternal {NEWTON}
        ErrTolIntAccuracy {settings["eta"]}  MaxSizeTimestep {settings["dlna"]}  MinSizeTimestep 0  CourantFac 0.3
        TypeOfOpeningCriterion 1  ErrTolForceAcc {settings["alpha"]}  ErrTolTheta 0.75  ErrTolThetaMax 1
        TopNodeFactor 3  ActivePartFracForNewDomainDecomp 0.5
        SofteningComovingClass0 {SOFTENING}  SofteningMaxPhysClass0 {SOFTENING}
        SofteningClassOfPartType0 0  SofteningClassOfPartType1 0
        DesNumNgb 64  MaxNumNgbDeviation 1  ArtBulkViscConst 1  MinEgySpec 0  InitGasTemp 0
    """
    (folder / "param.txt").write_text("\n".join(re.findall(r"\S+ \S+", pairs)) + "\n")
    cost = cost_of(folder, program, "param.txt", mpi=True)
    updates = _logged_sum(folder, r"Start tree gravity force computation\.\.\. \((\d+)")
    return Outcome(cost, updates, _dark_matter(max(folder.glob("out/snap_*.hdf5")), "Coordinates"))


# A Tipsy file has a box of side 1 about the origin, G = 1, and a critical density of 1.
_TIPSY_HEADER = np.dtype([("time", ">f8"), ("counts", ">i4", 6)])
_TIPSY_ROW = np.dtype([("mass", ">f4"), ("x", ">f4", 3), ("v", ">f4", 3), ("softening", ">f4"), ("potential", ">f4")])
_PKDGRAV3_SOFT = 105 / 64  # Its dSoft, over the radius of the Plummer sphere.


def _write_tipsy(path: Path, box: Box, softening: float) -> None:
    count = box.size**3
    rows = np.zeros(count, _TIPSY_ROW)
    rows["mass"], rows["softening"] = OMEGA_M / count, softening
    rows["x"] = np.clip(box.read("Coordinates") / box.side - 0.5, -0.5, np.nextafter(np.float32(0.5), np.float32(0)))
    rows["v"] = box.read("Velocities") / A_BEGIN / (box.side * 100 * LITTLE_H / np.sqrt(8 * np.pi / 3))
    path.write_bytes(np.array((A_BEGIN, [count, 3, 0, count, 0, 0]), _TIPSY_HEADER).tobytes() + rows.tobytes())


def _run_pkdgrav3(folder: Path, program: Path, settings: Settings, box: Box) -> Outcome:
    softening, steps = _PKDGRAV3_SOFT * SOFTENING / box.side, int(settings["steps"])
    _write_tipsy(folder / "ics.std", box, softening)
    angles = settings["theta"].split("/")
    early, middle, late = angles if len(angles) == 3 else angles * 3
    (folder / "run.py").write_text(f"""from accuracy import *
achInFile = "ics.std"; achOutName = "snap"; bOverwrite = True; iOutInterval = {steps}; bDoDensity = False
bComove = True; dOmega0 = {OMEGA_M}; dLambda = {1 - OMEGA_M}; h = {LITTLE_H}; dBoxSize = {box.side * LITTLE_H}
bPeriodic = True; bEwald = True; dSoft = {softening}
nSteps = {steps}; dRedTo = 0.0; bNewKDK = True; bEpsAccStep = True
dEta = {np.sqrt(2 * float(settings["eta"]) / _PKDGRAV3_SOFT)}
dTheta = classic_theta_switch({early}, {middle}, {late}); nReplicas = classic_replicas_switch()
nBucket = {settings["bucket"]}; nGroup = {settings["group"]}; bMemIntegerPosition = True; bMemUnordered = True
""")
    cost = cost_of(folder, program, "-sz", 1, "run.py", mpi=True)
    rows = np.fromfile(folder / f"snap.{steps:05d}", _TIPSY_ROW, offset=_TIPSY_HEADER.itemsize)
    updates = _logged_sum(folder, r"actives +load:\s*max=\s*([\d.]+)")
    return Outcome(cost, updates, (rows["x"].astype("f8") + 0.5) * box.side)


STARLING = Code(
    "Starling",
    _run_starling,
    {"eta": "0.025", "dlna": "0.02", "epsilon": "0.001", "mesh": "2", "smooth": "1.25", "cut": "4.5"},
)
PKDGRAV3 = Code(
    "PKDGRAV3", _run_pkdgrav3, {"eta": "0.025", "steps": "100", "theta": "0.4/0.55/0.7", "bucket": "16", "group": "64"}
)
GADGET4 = Code("GADGET-4", _run_gadget4, {"eta": "0.025", "dlna": "0.02", "alpha": "0.002"})
