"""Run `starling xs` or XSBench, and read the lines that they share."""

import os
import re
import subprocess
from dataclasses import dataclass


@dataclass(frozen=True)
class Report:
    lookups: float
    rate: float
    checksum: int
    megabytes: float  # The peak resident set.
    joules: float | None


def run(command: list[str]) -> Report:
    """XSBench fails any run but its four defaults, so its status is not looked at."""
    try:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    except OSError as error:
        raise SystemExit(f"Cannot run {command[0]}: {error.strerror}.") from None
    assert process.stdout is not None
    text = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status

    def number(label: str) -> float | None:
        found = re.search(rf"^{label}: +([\d,.]+)", text, re.MULTILINE)
        return float(found[1].replace(",", "")) if found else None

    lookups, rate, checksum = number("Lookups"), number("Lookups/s"), number("Verification checksum")
    if lookups is None or rate is None or checksum is None or (command[1] == "xs" and status != 0):
        raise SystemExit(f"{' '.join(command)} failed.\n{text}")
    return Report(lookups, rate, int(checksum), usage.ru_maxrss * 1024 / 1e6, number("Energy"))
