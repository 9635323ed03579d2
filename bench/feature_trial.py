"""What the groups of features.py share: their inputs, their clocks and their rows."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from process_cost import cost_of


class Row(NamedTuple):
    feature: str
    seconds: float
    baseline: str
    baseline_seconds: float


@dataclass(frozen=True)
class Trial:
    starling: Path
    folder: Path
    particles: int
    repeats: int

    def call(self, work: Callable[[], object]) -> float:
        """The seconds of work in this process."""

        def once() -> float:
            start = time.process_time()
            work()
            return time.process_time() - start

        return min(once() for _ in range(self.repeats))

    def command(self, *words: object, mpi: bool = False) -> float:
        return min(cost_of(self.folder, *words, mpi=mpi).seconds for _ in range(self.repeats))

    def program(self, *words: object) -> float:
        return self.command(self.starling, *words, "--threads=1", mpi=True)

    def analysis(self, command: str, key: str) -> float:
        """Of the snapshot. These commands replace no file, so each repeat has a new folder."""

        def once() -> float:
            with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
                words = command, self.snapshot, f"--param={key}", "-o", "result", "--threads=1"
                return cost_of(Path(scratch), self.starling, *words, mpi=True).seconds

        return min(once() for _ in range(self.repeats))

    def tool(self, *words: object) -> float:
        return self.command(sys.executable, "-m", "starling_tools", *words)

    def peer(self, *words: object) -> float:
        return self.command(sys.executable, Path(__file__).resolve().with_name("feature_peers.py"), *words)

    @property
    def flags(self) -> list[str]:
        return self.snapshot.with_name("flags").read_text().split()

    @property
    def snapshot(self) -> Path:
        """The first of `clustered`, which is half gas and half dark matter. Its inputs are in the same folder."""
        path = self.folder / "snap_0000.hdf5"
        if not path.exists():
            maker = [sys.executable, "-m", "starling_tools", "ics", "clustered", f"--particles={self.particles}"]
            subprocess.run([*maker, "--force", self.folder], stdout=subprocess.DEVNULL, check=True)
            cost_of(self.folder, self.starling, *(self.folder / "flags").read_text().split(), "-n", 0, "params.yml")
        return path
