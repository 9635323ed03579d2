"""`starling xs`. The checksums were observed from XSBench 20; test_xs_checksums.py has the rest."""

import re

import pytest

TINY = "-s small -g 100 -p 1000"


@pytest.fixture
def xs(starling, tmp_path):
    return lambda flags, **how: starling(tmp_path, "xs", *flags.split(), **how)


def assert_valid(outcome, checksum: int) -> None:
    assert outcome.status == 0, outcome.output
    assert f"\nVerification checksum: {checksum} (Valid)\n" in outcome.stdout


def assert_refused(outcome, words: str) -> None:
    assert outcome.status == 2, outcome.output
    assert outcome.stderr.count("starling: error:") == 1
    assert words in outcome.stderr


@pytest.mark.parametrize(
    ("flags", "threads", "checksum"),
    [
        ("-s small", 2, 941535),
        ("-s small -m event", 2, 945990),
        ("-s SMALL -g 0100 -l 100000 -m event -k 0 -G nuclide --memory=first-touch --no-huge-pages", 1, 283944),
        ("-g 100 -p 1000 -k 0 -G unionized --memory=interleave", 3, 99309),
        ("-s XL -g 100 -m event -l 100000 -k 2 -h 3 --memory=local --pinning=compact", 2, 290786),
    ],
)
def test_checksums(xs, flags, threads, checksum):
    assert_valid(xs(flags, threads=threads), checksum)


def test_the_lines_that_scripts_read(xs):
    text = xs(TINY).stdout
    assert re.search(
        r"^Runtime:     \d+\.\d{3} seconds\nLookups:     34,000\nLookups/s:   \d{1,3}(,\d{3})+$", text, re.M
    )
    assert "the checksum against the reference's" in text
    assert re.search(r"^Pages of tables: 0.5 MB.*\nPages of index: .*\nSteals: 0 local, 0 remote\nElec", text, re.M)


def test_ranks_repeat_the_problem_and_add_their_rates(xs):
    outcome = xs(TINY, ranks=2)
    assert_valid(outcome, 96858)
    rate, total, mean = (int(n.replace(",", "")) for n in re.findall(r"Lookups/s.*: +([\d,]+)", outcome.stdout))
    assert rate == total == pytest.approx(2 * mean, abs=2)


def test_a_policy_that_the_system_refuses_is_named_once(xs):
    outcome = xs(TINY, threads=2, env={"HWLOC_SYNTHETIC": "numa:2(indexes=700,701) core:1 pu:1"})
    assert_valid(outcome, 96858)
    assert "(pinning equal)" in outcome.stdout
    assert outcome.stderr.count("refuses to place memory") == 1


def test_tables_are_saved_and_loaded(xs, tmp_path):
    path = tmp_path / "XS_data.dat"
    assert_refused(xs(f"{TINY} -b read"), "-b write")
    assert_valid(xs(f"{TINY} -b write"), 96858)
    assert list(tmp_path.iterdir()) == [path]
    assert_valid(xs(f"{TINY} -b read -k 0", threads=2), 96858)
    assert_refused(xs("-b read"), "-s small -g 100")

    good = path.read_bytes()
    flipped = good[:9000] + bytes([good[9000] ^ 1]) + good[9001:]
    later = good[:16] + b"\2" + good[17:]
    for contents, words in [(flipped, "damaged"), (good[:-1], "cut short"), (later, "format 2"), (b"", "not one of")]:
        path.write_bytes(contents)
        assert_refused(xs(f"{TINY} -b read"), words)


def test_a_failed_save_leaves_nothing(xs, tmp_path):
    (tmp_path / "XS_data.dat").mkdir()
    outcome = xs(f"{TINY} -b write")
    assert outcome.status == 1
    assert "Cannot write XS_data.dat" in outcome.stderr
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-g 1", "-g takes a whole number"),
        ("-l 1e6", "plain digits"),
        ("-G grid", "unionized"),
        ("-p 1000000000 -l 1000000000", "for each particle"),
        ("-h 1000000000", "-G nuclide"),
    ],
)
def test_bad_flags_are_refused(xs, flags, words):
    assert_refused(xs(flags), words)


def test_a_size_beyond_memory_is_refused_on_every_rank(xs):
    assert_refused(xs("-g 1000000000", ranks=2, timeout=30), "2 rank(s) on this host")
