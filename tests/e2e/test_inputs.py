"""Where records come from and go to: files, directories, pipes and redirections, good and bad."""

import os
import random
import time

import pytest

from harness import PATIENCE_S, PROGRAM, TINY, gnu_sort, lines, tool

NUMBERS = lines(b"%d" % value for value in random.Random(1).choices(range(10**6), k=5000))
SORTED = lines(sorted(NUMBERS.split()))


@pytest.mark.parametrize("script", [
    "$sort in >out",
    "$sort <in >out",
    "$sort - <in | cat >out",
    "cat in | $sort -o out",
    "$sort <(head -n 99 in) <(tail -n +100 in) >out",
    "$sort /dev/fd/3 3<in >out",
    "$sort /dev/stdin <in -o /dev/stdout >out",
    "head -n 7 in >a; tail -n +8 in | $sort a - - >out",
    "mkfifo p; cat in >p & $sort p >out",
    "mkfifo p q; (head -n 9 in >p; tail -n +10 in >q) & $sort p q >out",
    "mkfifo p; cat p >out & $sort -o p in; wait",
    "cp in out; $sort -o out out",
    "cp in out; $sort -o out <out",
    "ln -s out link; $sort -o link in; test -L link",
    "printf 'in\\0' | $sort --files0-from=- -o out",
    "split -l 300 in x; printf '%s\\0' x* >list; $sort --files0-from list >out",
    "(echo skipped; cat in) >more; { read -r; $sort; } <more >out",
    "$sort -o out -- in /dev/null",
])
@pytest.mark.parametrize("tuning", [[], TINY], ids=["default", "tiny"])
def test_every_way_in_and_out_gives_the_same_bytes(tp, script, tuning):
    tp.write("in", NUMBERS)
    command = " ".join(["terapipe sort", *tuning])
    result = tp.shell("set -eo pipefail; " + script, env={"sort": command})
    assert (result.returncode, result.stderr) == (0, b"")
    assert tp.read("out") == SORTED


@pytest.mark.parametrize("script", [
    "{ echo before; terapipe sort in; echo after; } >out",
    "echo before >out; terapipe sort in >>out; echo after >>out",
    "{ echo before; terapipe sort in; echo after; } >out 2>&1",
    "{ echo before; terapipe sort -m <(terapipe sort in); echo after; } >out",
    "{ echo before; terapipe sort in; terapipe sort in missing; echo after; } >out",
])
def test_redirected_output_keeps_what_others_write(tp, script):
    tp.write("in", NUMBERS)
    tp.shell(script)
    assert tp.read("out") == b"before\n" + SORTED + b"after\n"


@pytest.mark.parametrize("options", ["", "-m"])
def test_redirected_output_follows_what_others_write_while_the_input_arrives(tp, options):
    tp.write("in", SORTED * 20 if not options else b"")
    tp.write("last", SORTED)
    tp.shell(f"{{ (cat in; echo early >&3; cat last) | terapipe sort {options}; }} >out 3>&1")
    assert tp.read("out") == b"early\n" + gnu_sort("in", "last", cwd=tp.directory)


def test_sorts_that_share_a_redirected_output_lose_nothing(tp):
    tp.write("in", NUMBERS)
    tp.shell("{ terapipe sort in & terapipe sort in & terapipe sort in; wait; } >out")
    assert sorted(tp.read("out")) == sorted(SORTED * 3)  # as with any writers, they may interleave


def test_a_file_that_does_not_know_its_size_is_never_taken_for_empty(tp):
    (tp.directory / "links").mkdir()
    (tp.directory / "links/systems").symlink_to("/proc/filesystems")
    assert tp("sort", "links/systems") == gnu_sort("/proc/filesystems") != b""
    assert "links/systems holds more than its size says" in tp.refuses("sort", "links")


def test_a_byte_order_mark_does_not_hide_a_comment(tp):
    tp.write("in", b"\xef\xbb\xbf#c\nb\n#d\na\n")
    assert tp("sort", "--comments=#", "in") == b"\xef\xbb\xbf#c\n#d\na\nb\n"


def test_a_directory_is_read_in_name_order_without_hidden_files(tp):
    for name in ("b", "a/z", "a/y", "c", "_SUCCESS", ".crc", "_logs/x"):
        tp.write("in/" + name, b"k " + name.encode())
    tp.write("in/empty", b"")
    assert tp("sort", "-s", "-k1,1", "in") == b"k a/y\nk a/z\nk b\nk c\n"
    assert tp("sort", "in/_SUCCESS") == b"k _SUCCESS\n"


def test_small_files_share_splits(tp):
    for number in range(1000):
        tp.write(f"in/{number}", b"%d\n" % number)
    result = tp.run("sort", "-n", "--stats", "--tune=split=1M", "in")
    assert result.stdout == lines(b"%d" % number for number in range(1000))
    assert b"1000 files, 1 split" in result.stderr


@pytest.mark.parametrize("given", [b"", b"\n", b"a", b"\n\n", b"b\0x\na\0\na", b"\xff\n\x7f\n"])
def test_the_smallest_inputs(tp, given):
    assert tp("sort", input=given) == tp("sort", tp.write("in", given)) == gnu_sort(input=given)


def test_lines_longer_than_every_buffer(tp):
    given = lines([b"x" * 3_000_000 + b"b", b"y", b"x" * 3_000_000 + b"a", b"x" * 70_000, b"w"])
    assert tp("sort", *TINY, tp.write("in", given)) == gnu_sort(input=given)
    assert tp("sort", "-r", input=given) == gnu_sort("-r", input=given)


@pytest.mark.parametrize("options", [
    "-S 1K", "-S 50%", "-S 1", "--buffer-size=1G", "--batch-size=2", "--compress-program=gzip",
    "--compress-scratch", "--parallel=1", "--parallel 64", "--mappers 3 --reducers 5", "-T a -T b",
])
def test_tuning_flags_are_never_refused(tp, options):
    for name in "ab":
        (tp.directory / name).mkdir()
    assert tp("sort", *options.split(), tp.write("in", NUMBERS)) == SORTED
    assert not [*tp.directory.glob("[ab]/*")]


def test_a_link_named_sort_stands_in_for_it(tp):
    (tp.directory / "sort").symlink_to(PROGRAM)
    result = tp.shell("./sort | uniq -c | ./sort -rn | head -n 1", input=b"b\na\nb\n")
    assert result.stdout == b"      2 b\n"


def test_replacing_a_file_keeps_its_mode(tp):
    tp.write("out", b"b\na\n").chmod(0o640)
    tp("sort", "-o", "out", "out")
    assert os.stat(tp.directory / "out").st_mode & 0o777 == 0o640


@pytest.mark.parametrize("words, told", [
    ("sort in missing -o out", "missing: No such file"),
    ("sort in missing --output-dir new/out", "missing: No such file"),
    ("sort -m in missing", "missing: No such file"),
    ("sort -c missing", "missing: No such file"),
    ("count missing -o out", "missing: No such file"),
    ("validate --input missing in", "missing: No such file"),
    ("sort --format tera torn -o out", "torn ends with 50 bytes"),
    ("terasort torn out", "torn ends with 50 bytes"),
    ("teravalidate torn out", "torn ends with 50 bytes"),
    ("sort in --output-dir dir", "dir already exists"),
    ("teragen 10 dir", "dir already exists"),
    ("wordcount in dir", "dir already exists"),
    ("sort in -o dir", "dir: Is a directory"),
    ("sort in -o nowhere/out", "nowhere/out: No such file"),
    ("sort in -o /dev/full", "No space left"),
    ("sort --partition-file missing --output-dir out in", "missing: No such file"),
    ("sort --partition-file in --output-dir out in", "in: "),
    ("sort --files0-from missing", "missing: No such file"),
    ("sort -k0 in", "0"),
    ("sort -nV in", "V"),
    ("sort --parts 2 in", "needs --output-dir"),
])
def test_bad_input_gets_one_line_and_leaves_no_output(tp, words, told):
    tp.write("in", b"b\na\n")
    tp.write("torn", b"x" * 250)
    tp.write("dir/file", b"")
    assert told in tp.refuses(*words.split())


def test_a_torn_record_on_a_pipe_is_refused(tp):
    assert "50 bytes" in tp.refuses("sort", "--format=tera", input=b"x" * 250)


def test_a_failed_sort_leaves_the_old_output(tp):
    tp.write("out", b"old\n")
    tp.refuses("sort", "-o", "out", "out", "missing")
    assert tp.read("out") == b"old\n"


def test_a_link_that_leads_back_to_its_directory_is_refused(tp):
    (tp.directory / "in").mkdir()
    (tp.directory / "in/loop").symlink_to(".")
    assert "in/loop" in tp.refuses("sort", "in")


def test_each_stage_is_a_process_with_its_own_name(tp):
    expected = sorted([PROGRAM.name, "tp-splitter", "tp-sampler", "tp-broker", "tp-validator",
                       *["tp-mapper"] * 3, *["tp-reducer"] * 2])
    job = tp.start("sort", "--mappers=3", "--reducers=2")
    deadline = time.monotonic() + PATIENCE_S
    while sorted(tool("ps", "-o", "comm=", "-s", job.pid).decode().split()) != expected:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert tp.finish(job, NUMBERS).stdout == SORTED


def test_thousands_of_small_files_keep_their_order_and_their_ends(tp):
    """They travel as bundles, between files that do not. Few end in a line feed."""
    generator = random.Random(8)
    names = [f"in/{number // 700}/{number:04}" for number in range(2000)]
    for number, name in enumerate(names):
        count = 60000 if number % 900 == 1 else generator.randrange(4)
        records = [b"%d %d" % (generator.randrange(50), number) for _ in range(count)]
        tp.write(name, b"\n".join(records) + b"\n" * (number % 7 == 0))
    expected = gnu_sort("-s", "-k1,1n", *names, cwd=tp.directory)
    assert tp("sort", "-s", "-k1,1n", "in") == expected
    assert tp("sort", "-s", "-k1,1n", *names) == expected


def test_each_small_file_loses_its_byte_order_mark_when_words_are_counted(tp):
    for number in range(3):
        tp.write(f"in/{number}", b"\xef\xbb\xbfword")
    assert tp("count", "--by", "words", "in") == b"word\t3\n"
