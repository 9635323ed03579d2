"""A real Slurm of one node, in namespaces of its own: it has no network, and all its processes end with it.

A test file gets the fixture with `from slurm_cluster import slurm  # noqa: F401`.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket={home}/munge.sock
StateSaveLocation={home}
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=n1 NodeAddr=127.0.0.1 NodeHostname=localhost CPUs=8
PartitionName=p Nodes=n1 Default=YES State=UP
"""

# Slurm cannot resolve localhost unless some other interface has an address.
DAEMONS = """\
set -e
ip link set lo up
ip link add v0 type veth peer name v1
ip addr add 10.78.0.1/24 dev v0
ip link set v0 up
ip link set v1 up
mkdir spool
mungekey --create --keyfile key
munged -F -f --key-file "$PWD/key" --socket "$PWD/munge.sock" --pid-file "$PWD/munge.pid" --seed-file "$PWD/seed" &
until [ -S munge.sock ]; do sleep 0.05; done
slurmctld -D &
until scontrol ping; do sleep 0.05; done
slurmd -D -N n1 &
touch started
wait
"""

# As in tests/mpirun-local.
OPEN_MPI = {
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
}


@dataclass(frozen=True)
class Slurm:
    home: Path
    holder: int

    def __call__(self, *command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
        """Run a command, such as sbatch, inside the cluster's network. It must succeed. Returns its output."""
        done = subprocess.run(
            ["nsenter", f"--target={self.holder}", "--net", *command],
            cwd=cwd,
            env=os.environ | OPEN_MPI | {"SLURM_CONF": str(self.home / "slurm.conf")} | (env or {}),
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def job(self, number: str) -> dict[str, str]:
        """Its JobState, Restarts, ExitCode and so on."""
        words = self("scontrol", "--oneliner", "show", "job", number).split()
        return dict(word.split("=", 1) for word in words if "=" in word)

    def release(self, number: str) -> None:
        """Start a requeued job now, and not after Slurm's two minutes."""
        time.sleep(2)  # slurmd refuses a job that starts in the second in which its credential was revoked.
        self("scontrol", "update", f"job={number}", "StartTime=now")

    def wait_until(self, condition: Callable[[], object], timeout: float = 120) -> None:
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, (self.home / "log").read_text()
            time.sleep(0.2)


@pytest.fixture(scope="module")
def slurm() -> Iterator[Slurm]:
    isolate = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
    if subprocess.run([*isolate, "true"], capture_output=True).returncode != 0:
        pytest.skip("Slurm's daemons need root, and namespaces of their own.")
    # Not pytest's folder, whose path may be too long for a socket.
    with tempfile.TemporaryDirectory() as name, open(Path(name) / "log", "w") as log:
        home = Path(name)
        (home / "slurm.conf").write_text(CONFIGURATION.format(home=home))
        environment = os.environ | {"SLURM_CONF": str(home / "slurm.conf")}
        with subprocess.Popen([*isolate, "sh", "-c", DAEMONS], cwd=home, env=environment, stdout=log, stderr=log) as up:
            try:
                cluster = Slurm(home, up.pid)
                cluster.wait_until((home / "started").exists)
                cluster.wait_until(lambda: cluster("sinfo", "--noheader", "--format=%T") == "idle")
                yield cluster
            finally:
                up.kill()
