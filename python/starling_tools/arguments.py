"""Types of command-line values."""

import argparse
import math
from collections.abc import Callable


def whole(least: int, most: int = 2**31) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not from {least} to {most}")
        return int(text)

    return integer


def between(low: float, high: float = math.inf) -> Callable[[str], float]:
    """A finite number that is neither of the two ends."""

    def number(text: str) -> float:
        if not low < float(text) < high:
            raise argparse.ArgumentTypeError(f"{text} is not between {low:g} and {high:g}")
        return float(text)

    return number
