"""The CPU time and the peak memory of a command."""

import json
import os
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

MPIRUN = Path(__file__).resolve().parents[1] / "tests" / "mpirun-local"
LOG, RESULT = "output.log", "cost.json"


@dataclass(frozen=True)
class ProcessCost:
    seconds: float  # In the program and in the kernel.
    peak_bytes: int


def cost_of(folder: Path, *command: object, mpi: bool = False) -> ProcessCost:
    """Run in `folder`, which gets the output. With `mpi`, it runs as one rank, and the launcher is not counted.

    A small process stands between, because a child's peak memory is never reported below its parent's at launch.
    """
    launcher = [MPIRUN, "-np", 1] if mpi else []
    words = [str(word) for word in (*launcher, sys.executable, "-S", Path(__file__).resolve(), *command)]
    with open(folder / LOG, "w") as log:
        done = subprocess.run(words, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed; see {folder / LOG}")
    return ProcessCost(**json.loads((folder / RESULT).read_text()))


def main() -> None:
    _, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
    Path(RESULT).write_text(json.dumps(asdict(ProcessCost(usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss))))
    sys.exit(status != 0)


if __name__ == "__main__":
    main()
