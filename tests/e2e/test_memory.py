"""-S caps all processes together, and only a line of more than 256 MiB is too long."""

import sys

import pytest

from harness import PROGRAM, ROOT, unsanitized

LINE_LIMIT = 256 << 20


@unsanitized
@pytest.mark.parametrize("shape, size_mib, jobs", [
    ("distinct", 80, ["keyed", "count", "parallel"]),
    ("prefix-1M", 80, ["sort", "parts"]),
    ("one-key", 640, ["pipe"]),
])
def test_all_processes_together_stay_within_the_cap(tp, shape, size_mib, jobs):
    words = [sys.executable, "-B", ROOT / "tests/soak/limits.py", "--terapipe", PROGRAM,
             "--directory", ".", "--measure", "memory", "--cap", 64, "--size", size_mib,
             "--shapes", shape, "--jobs", *jobs]
    result = tp.finish(tp.spawn(words, env={"PYTHONPATH": ROOT / "tests/bench"}), timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr


@unsanitized
def test_the_longest_line_sorts_and_a_longer_one_is_refused(tp):
    with open(tp.directory / "long", "wb") as file:
        file.truncate(LINE_LIMIT)
    compared = tp.shell("terapipe sort <(echo a) long | cmp - <(cat long; echo; echo a)")
    assert compared.returncode == 0
    with open(tp.directory / "long", "ab") as file:
        file.write(b"x\n")
    assert "long: a line is longer than the limit" in tp.refuses("sort", "long")
