"""Every checksum observed from XSBench, for every search method and kernel. Run by `./dev test-long`.

The small cases also run under every policy, with and without huge pages, on several thread counts.
"""

from itertools import product

import pytest

pytestmark = pytest.mark.long

SEARCHES = ["hash", "unionized", "nuclide"]
SHORT = {
    "-s large -g 100 -p 1000": 99309,
    "-s large -g 100 -m event -l 100000": 290786,
    "-s small -g 100 -p 1000": 96858,
    "-s small -g 100 -m event -l 100000": 283944,
    "-s small -p 10000": 17910,
    "-s small -m event -l 100000": 299541,
}
FULL = {"-s small": 941535, "-s small -m event": 945990, "-s large": 954318, "-s large -m event": 952131}
PLACEMENTS = list(product(["local", "first-touch", "interleave", "replicate"], ["--huge-pages", "--no-huge-pages"]))


def check(starling, directory, flags: str, checksum: int, threads: int | None) -> None:
    outcome = starling(directory, "xs", *flags.split(), threads=threads, timeout=3600)
    assert f"Verification checksum: {checksum} (Valid)" in outcome.stdout, outcome.output


@pytest.mark.parametrize(("number", "flags"), list(enumerate(SHORT)))
@pytest.mark.parametrize(("way", "search", "kernel"), [(i, *w) for i, w in enumerate(product(SEARCHES, "012"))])
def test_short(starling, tmp_path, number, flags, way, search, kernel):
    """Placements and thread counts take turns, so each case meets all of them."""
    memory, pages = PLACEMENTS[(number + way) % len(PLACEMENTS)]
    options = f"{flags} -G {search} -k {kernel} --pinning=equal --memory={memory} {pages}"
    check(starling, tmp_path, options, SHORT[flags], threads=(1, 2, 3, 8)[(number + way) % 4])


@pytest.mark.parametrize(("flags", "search", "kernel"), list(product(FULL, SEARCHES, "012")))
def test_full(starling, tmp_path, flags, search, kernel):
    check(starling, tmp_path, f"{flags} -G {search} -k {kernel}", FULL[flags], threads=None)
