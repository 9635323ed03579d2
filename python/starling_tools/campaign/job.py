"""One run of a campaign: a folder with its script, and whatever the run has left there."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

_SECTION = re.compile(r"(\w+)\s*:")
_FILE_KEY = "(file_name|output_list|select_output)"
_INPUT_FILE = re.compile(rf"""\s+{_FILE_KEY}\s*:\s*("[^"]*"|'[^']*'|[^#]*)""", re.IGNORECASE)
_RELATIVE_IN_FLAG = re.compile(rf":{_FILE_KEY}:(?!/)", re.IGNORECASE)

# Both kinds of runner start it in the job's folder. An interrupted job leaves no status, and so runs again.
_SCRIPT = """\
#!/bin/sh
trap exit HUP INT TERM
{command} >log 2>&1
echo $? >status.part && mv status.part status
"""


def _input_paths(parameters: Path) -> Iterator[str]:
    """Flags that point the case's input files into the link `case`, so that a run writes nothing beside them."""
    section = ""
    for line in parameters.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines():
        if match := _SECTION.match(line):
            section = match[1]
        elif match := _INPUT_FILE.match(line):
            path = Path("case") / match[2].strip().strip("\"'")
            yield f"--param={section}:{match[1]}:{path}"


@dataclass(frozen=True)
class Job:
    campaign: Path
    ranks: int
    threads: int

    @property
    def cores(self) -> int:
        return self.ranks * self.threads

    @property
    def name(self) -> str:
        return f"{self.ranks}x{self.threads}"

    @property
    def folder(self) -> Path:
        return self.campaign / self.name

    def succeeded(self) -> bool | None:
        """None unless the run has ended by itself."""
        path = self.folder / "status"
        return path.read_bytes().strip() == b"0" if path.exists() else None

    def write(self, case: Path, launch: Sequence[str], flags: Sequence[str]) -> None:
        self.folder.mkdir(exist_ok=True)
        for stale in ("case", "status", "timesteps.txt"):
            (self.folder / stale).unlink(missing_ok=True)
        (self.folder / "case").symlink_to(case.resolve())
        words = [
            *launch,
            *_input_paths(case / "params.yml"),
            *(_RELATIVE_IN_FLAG.sub(r"\g<0>case/", flag) for flag in flags),
            "--param=Statistics:timestep_file_name:timesteps",
            f"--threads={self.threads}",
            "--no-io",
            "case/params.yml",
        ]
        (self.folder / "job.sh").write_text(_SCRIPT.format(command=shlex.join(words)), errors="surrogateescape")


def jobs_in(campaign: Path) -> set[Job]:
    names = (re.fullmatch(r"([1-9]\d*)x([1-9]\d*)", path.parent.name) for path in campaign.glob("*/job.sh"))
    return {Job(campaign, int(name[1]), int(name[2])) for name in names if name}
