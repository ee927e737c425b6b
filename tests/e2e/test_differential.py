"""Draws random options and awkward inputs, and compares `terapipe sort` with `LC_ALL=C sort`.

TERAPIPE names the program, TERAPIPE_ROUNDS says how many cases to draw, and TERAPIPE_SEED picks
other ones. Odd seeds run with tiny budgets. A failure names its seed and leaves its input files in
pytest's temporary directory.
"""

import os
import random
import shutil
import subprocess

import pytest

from harness import PROGRAM, TINY

ROUNDS = int(os.environ.get("TERAPIPE_ROUNDS", "150"))
FIRST_SEED = int(os.environ.get("TERAPIPE_SEED", "0"))
ROUNDS_PER_TEST = 25


def run(command):
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60,
                            env={**os.environ, "LC_ALL": "C"})
    return result.returncode, result.stdout


def gnu_version():
    words = run(["sort", "--version"])[1].split() if shutil.which("sort") else []
    return words[3] if words[1:3] == [b"(GNU", b"coreutils)"] else None


GNU_VERSION = gnu_version()
pytestmark = pytest.mark.skipif(not GNU_VERSION, reason="GNU sort is not installed")

# Other releases read these bytes differently within numbers: see docs/ordering.md.
UNSETTLED = b"" if GNU_VERSION == b"9.1" else b"\x80RQrq"

ODD_NUMBERS = [
    "", "-", "+", ".", "-.", "-0", "-0.0", "+0", "00", "--1", "1.", ".5", "1..2", "1.2.3", "1,000",
    "1e", "1e+", "e5", ".e1", "1.e1", "0x", "0x10", "0X1p-2", "-0x.8", "0x1.8p1", "0xg", "1x",
    "inf", "-inf", "+INF", "infinity", "infin", "1e4932", "1.2e4932", "-1e5000", "1e-4940",
    "3e-4951", "1e-5000", "1e99999999999", "0e99999999999", "\v1", "\r2", "\f-3", "1\x802", "\x803",
    "-\x804", "1\x80.5", "1.\x805", "0\x800\x807", "2\x80K", "9007199254740993", "9007199254740992",
    "18446744073709551615", "18446744073709551616", "18446744073709551617", "18446744073709551618",
    "0.000000001", "0.0000000009", "-.00000000001", "1" + "0" * 98, "1" + "0" * 99, "-0.5",
    "0.1", "0.10000000000000000000001", "0.09999999999999999999999", "0.99999999999999999999999",
]
VERSION_PARTS = [
    ".", ".", "..", "~", "-", "_", "+", "0", "00", "1", "01", "2", "10", "255", "256", "a", "b",
    "A", "z", "rc", ".tar", ".gz", ".a", ".a1", ".~", ".1a", "\0", "\xff", "\x7f", "9" * 18,
    "1" + "0" * 18, "0" * 20 + "1", "abcdefghijklmno", ".abcdefghijklm", "/:@[`{",
]
MONTHS = ["jan", "JAN", "Feb", "march", "APR", "may", "Jun", "jul", "aUg", "sept", "oct", "nov",
          "December", "ja", "j an", "xyz", ""]


def digits(rng):
    size = rng.choice([1, 1, 1, 2, 2, 3, 5, 8, 9, 10, 15, 16, 17, 18, 19, 20, 21, 33, 300])
    return "".join(rng.choices(rng.choice(["0123456789", "01", "09", "0001"]), k=size))


def number(rng):
    if rng.random() < 0.2:
        return rng.choice(ODD_NUMBERS)
    text = rng.choice(["", "", "", "-", "-", "+"]) + rng.choice([digits(rng), digits(rng), "0", ""])
    if rng.random() < 0.4:
        text += "." + digits(rng)
    if rng.random() < 0.2:
        text += rng.choice(["e", "E+", "e-"]) + str(rng.choice([0, 1, 2, 17, 28, 300, 351]))
    return text


def size(rng):
    return number(rng) + rng.choice(["", "K", "k", "M", "m", "G", "g", "T", "E", "Y", "KiB", "Q"])


def version(rng):
    return "".join(rng.choices(VERSION_PARTS, k=rng.randrange(6)))


def month(rng):
    return rng.choice(MONTHS)


def word(rng):
    alphabet = rng.choice(["ab", "aAbB", "aZz_@[`{- ", "a\0\1\2\t\n\v\x7f\x80\xff"])
    return "".join(rng.choices(alphabet, k=rng.choice([0, 1, 2, 3, 4, 15, 16, 17, 31, 32, 70])))


def noise(rng):
    return "".join(chr(rng.randrange(256)) for _ in range(rng.randrange(5)))


MAKERS = {"n": number, "g": number, "h": size, "V": version, "M": month, "": word}


def draw_flags(rng, order):
    if rng.random() < 0.02:
        return "".join(rng.sample("nghVMdfibr", 3))
    extras = "bfr" + ("di" if order in ("", "V") else "")
    return order + "".join(flag for flag in extras if rng.random() < 0.2)


def draw_key(rng, order):
    if rng.random() < 0.02:
        return rng.choice(["0", "1.0", "1,0", "1,", "1.", "x", "1x", "1,2,3", "-1", "+2", "9" * 30])
    flags = draw_flags(rng, order) if rng.random() < 0.75 else ""
    cut = rng.randint(0, len(flags))
    field = rng.choice([1, 1, 2, 2, 3, 4, 9])
    start = str(field) + (f".{rng.choice([1, 2, 3, 20])}" if rng.random() < 0.2 else "")
    if rng.random() < 0.2:
        return start + flags
    end = str(max(1, field + rng.choice([0, 0, 0, 0, 1, 2, -1])))
    end += f".{rng.choice([0, 1, 2, 5, 40])}" if rng.random() < 0.2 else ""
    return f"{start}{flags[:cut]},{end}{flags[cut:]}"


def draw_records(rng, orders, separator, terminator):
    makers = [MAKERS[order] for order in orders] * 4 + [word, number, noise]
    values = [rng.choice(makers)(rng) for _ in range(rng.choice([3, 20, 300]))]
    values += [value + rng.choice("0019.a") for value in rng.sample(values, len(values) // 3)]
    gaps = [separator] * 4 + [separator + " "] if separator else [" ", " ", "\t", "  ", " \t", "\n"]
    records = []
    for _ in range(rng.choice([0, 1, 5, 50, 50, 400, 400])):
        fields = rng.choices(values, k=rng.choice([0, 1, 1, 2, 3, 4, 5, 10]))
        text = rng.choice(["", "", "", " ", "\t "]) + "".join(
            (rng.choice(gaps) if index else "") + field for index, field in enumerate(fields))
        records.append(text.encode("latin-1").translate(None, terminator + UNSETTLED))
    return records


def draw_case(rng, directory):
    """Writes the input files, and returns the arguments."""
    orders = rng.choices(list(MAKERS), k=rng.choice([1, 1, 2, 3]))
    options = ["-" + flag for flag in draw_flags(rng, orders[0])]
    if rng.random() < 0.65:
        options += ["-k" + draw_key(rng, order) for order in orders]
    separator = rng.choice(["", "", "", "\t", ",", " ", ".", "0", "\0"])
    if separator:
        options += ["-t", "\\0" if separator == "\0" else separator]
    options += [option for option in ("-s", "-u", "-z") if rng.random() < 0.25]
    terminator = b"\0" if "-z" in options else b"\n"

    mode = rng.choice([[]] * 6 + [["-m"], ["-m"], ["-c"], ["-C"]])
    paths = []
    for index in range(1 if mode in (["-c"], ["-C"]) else rng.choice([1, 1, 2, 3])):
        path = directory / f"input-{index}"
        records = draw_records(rng, orders, separator, terminator)
        path.write_bytes(terminator.join(records) + rng.choice([terminator, terminator, b""]))
        if mode and rng.random() < 0.7:
            with_repeats = [option for option in options if option != "-u"]
            path.write_bytes(run(["sort", *rng.choice([options, with_repeats]), str(path)])[1])
        paths.append(str(path))
    return mode + options + paths


@pytest.mark.parametrize("first", range(0, ROUNDS, ROUNDS_PER_TEST))
def test_random_options_and_inputs_match_gnu_sort(first, tmp_path):
    for seed in range(FIRST_SEED + first, FIRST_SEED + min(first + ROUNDS_PER_TEST, ROUNDS)):
        arguments = draw_case(random.Random(seed), tmp_path)
        cpu = ["env", "TERAPIPE_CPU=plain"] if seed % 3 == 0 else []
        ours = run([*cpu, PROGRAM, "sort", *(TINY if seed % 2 else []), *arguments])
        assert ours == run(["sort", *arguments]), f"seed {seed}: sort {arguments}"


def test_distinct_nans_match_gnu_sort(tmp_path):
    """GNU sort 9.1 compares equal NaNs by padding bytes, so the random inputs leave NaNs out."""
    path = tmp_path / "input"
    path.write_bytes(b"1\nnan(2)\n-inf\n-nan\nx\nnan(256)\nNaN\n-nan(1)\nnan(1)\n\n")
    for option in ("-g", "-gr", "-gu"):
        assert run([PROGRAM, "sort", option, str(path)]) == run(["sort", option, str(path)])
