"""What the ranks of a run ask of the file system, as strace counts it."""

import re
from dataclasses import dataclass
from pathlib import Path

LARGE_WRITE = 256 * 1024
_CALLS = "openat,fcntl,flock,write,writev,pwrite64,pwritev,read,readv,pread64,preadv"
_LINE = re.compile(r"^(\w+)\((?:\d+<([^>]*)>)?(.*) = (\d+)(?:<([^>]*)>)?$", re.M)


def traced(folder: Path, calls: str = _CALLS) -> list[str]:
    """What to put between the launcher and the program. Each thread gets a log in `folder`."""
    folder.mkdir()
    return ["strace", "--seccomp-bpf", "-ff", "-y", "-s", "0", "-e", f"trace={calls}", "-o", str(folder / "thread")]


@dataclass
class Traffic:
    written: int = 0
    in_large_writes: int = 0
    read: int = 0
    range_locks: int = 0


def traffic_to(name: str, folder: Path) -> Traffic:
    """Of all ranks, to the files whose paths have `name` in them."""
    traffic = Traffic()
    for log in folder.iterdir():
        for call, path, arguments, result, _ in _LINE.findall(log.read_text()):
            if name not in path:
                continue
            traffic.range_locks += call == "fcntl" and "SETLK" in arguments
            traffic.read += int(result) * ("read" in call)
            traffic.written += int(result) * ("write" in call)
            traffic.in_large_writes += int(result) * ("write" in call and int(result) >= LARGE_WRITE)
    return traffic


def files_opened(place: Path, folder: Path) -> list[int]:
    """How many files under `place` each thread has opened, of the threads that opened any. The largest is first."""
    opened = ({line[4] for line in _LINE.findall(log.read_text())} for log in folder.iterdir())
    counts = (sum(path.startswith(str(place)) for path in paths) for paths in opened)
    return sorted(filter(None, counts), reverse=True)
