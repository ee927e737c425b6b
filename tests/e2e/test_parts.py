"""Balanced parts, samplers, partition files, and validate."""

import random
import re
import string

import pytest

from harness import TINY, gnu_sort, golden, lines

NUMBERS = [b"%06d" % value for value in random.Random(1).sample(range(10**6), 4000)]


def cut_points(tp, path):
    return re.findall(r"from  (.*)", tp("inspect", path).decode())


@pytest.mark.parametrize("order", ["random", "sorted", "reversed", "skewed"])
def test_parts_are_balanced_on_any_input(tp, order):
    tp("teragen", "--no-stats", "--no-sync", *["--layout=gensort", "--skew"] * (order == "skewed"),
       "200k", "in")
    given = "in"
    if order in ("sorted", "reversed"):
        given = "ordered"
        tp("sort", "--format=tera", *["-r"] * (order == "reversed"), "in", "-o", given)
    tp("sort", "--format=tera", "--no-sync", "--parts=10", "--output-dir=out", given)
    assert [len(part) for part in tp.parts("out")] == [20000 * 100] * 10


def test_a_small_count_balances_too(tp):
    tp("count", "--by=chars", "--parts=3", "--output-dir=out",
       input=string.ascii_lowercase.encode())
    assert [part.replace(b"\t1\n", b"") for part in tp.parts("out")] \
        == [b"abcdefgh", b"ijklmnopq", b"rstuvwxyz"]
    assert cut_points(tp, "out/_partition.lst") == ["i", "r"]
    assert tp.read("out/_SUCCESS") == b""


@pytest.mark.parametrize("order", ["-n", "-k2", "-k2,2r", "-k2,2V", "-d", "-M", "-g"])
def test_empty_lines_stay_with_the_records_whose_keys_they_share(tp, order):
    tp("sort", order, *TINY, "--parts=3", "--output-dir=out", input=b"\n!\n" * 9000)
    assert tp.parts("out") == [b"", b"", b"\n" * 9000 + b"!\n" * 9000]


@pytest.mark.parametrize("sampler", ["", "--sampler=tera"])
def test_a_cut_may_fall_among_comments(tp, sampler):
    tp.write("in", b"#z 9\n" * 4 + b"a 2\nb 1\n")
    words = ["sort", "--comments=#", "-k2,2n", "in"]
    tp(*words, *sampler.split(), "--parts=3", "--output-dir=a")
    tp(*words, "--partition-file=a/_partition.lst", "--output-dir=b")
    assert tp.parts("a") == tp.parts("b") == [b"", b"#z 9\n" * 4, b"b 1\na 2\n"]


@pytest.mark.parametrize("sampler, expected", [
    ("interval:0.1,10", ["delimo", "kabe", "siumyo"]),
    ("split:400,10", ["dajode", "inca", "rasicaze"]),
])
def test_samplers_choose_hadoops_cut_points(tp, sampler, expected):
    words = ["--by=words", "--parts=4", "--sampler", sampler, golden("wordcount/words.txt")]
    tp("sample", *words, "-o", "cuts")
    tp("count", *words, *TINY, "--output-dir=out")
    assert cut_points(tp, "cuts") == cut_points(tp, "out/_partition.lst") == expected


def test_a_seed_makes_the_random_sampler_repeatable(tp):
    tp.write("in", lines(NUMBERS))
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        tp("sample", "--parts=5", "--sampler=random:0.1,100", "--seed", seed, "-o", name, "in")
    assert tp.read("a") == tp.read("b") != tp.read("c")


@pytest.mark.parametrize("order", ["", "-r", "-n", "-k1.3,1.4n -k1,1r"])
@pytest.mark.parametrize("key_class", ["text", "bytes"])
def test_two_data_sets_are_sharded_alike(tp, order, key_class):
    options = order.split()
    tp("sample", *options, "--parts=4", "--key-class", key_class, "-o", "cuts",
       input=lines(NUMBERS))
    for name, records in [("all", NUMBERS), ("some", NUMBERS[:900])]:
        tp("sort", *options, "--partition-file=cuts", "--output-dir", name, input=lines(records))
        assert b"".join(tp.parts(name)) == gnu_sort(*options, input=lines(records))
    assert [len(part.split()) for part in tp.parts("all")] == [1000] * 4
    for whole, some in zip(tp.parts("all"), tp.parts("some")):
        assert set(some.split()) <= set(whole.split())


def test_terasorts_partition_list_can_be_reused(tp):
    tp("teragen", "--no-stats", "1000", "in")
    tp("terasort", "--no-stats", "-Dmapreduce.job.reduces=7", "in", "a")
    tp("sort", "--format=tera", "--partition-file=a/_partition.lst", "--output-dir=b", "in")
    tp("sample", "--format=tera", "--sampler=tera", "--parts=7", "-o", "cuts", "in")
    assert tp.parts("a") == tp.parts("b")
    assert tp.read("a/_partition.lst") == tp.read("b/_partition.lst") == tp.read("cuts")


def test_repeated_cut_points_that_hadoop_rejects_are_accepted(tp):
    cuts = golden("wordcount/partition-files/text-duplicate-cuts.seq")
    tp("sort", "--partition-file", cuts, "--output-dir=out", input=b"z\nthe\na\n")
    assert tp.parts("out") == [b"a\n", b"", b"", b"the\nz\n"]


def test_a_partition_file_that_does_not_fit_the_job_is_refused(tp):
    tp("sample", "--parts=4", "-o", "cuts", tp.write("in", lines(NUMBERS)))
    tp.write("short", tp.read("cuts")[:-3])
    words = ["sort", "--output-dir=out", "in", "--partition-file"]
    assert "not in this job's order" in tp.refuses(*words, "cuts", "-r")
    assert "cuts" in tp.refuses(*words, "cuts", "--parts=5")
    assert "short" in tp.refuses(*words, "short")


def test_stats_name_each_step_and_part(tp):
    told = tp.run("sort", "--stats", "--parts=2", "--sampler=split:100", "--output-dir=out",
                  input=lines(NUMBERS)).stderr.decode()
    for step in ("splits", "scheduling", "sampling", "cuts", "map", "reduce"):
        assert re.search(rf"^{step} +[\d.]+ s", told, re.MULTILINE)
    assert "100 keys from 1 of 1 split" in told
    for index, part in enumerate(tp.parts("out")):
        assert re.search(rf"part-r-0000{index} +{len(part.split())} +[\d.]+%", told)


@pytest.mark.parametrize("change, status, told", [
    (lambda r: r, 0, "duplicate keys: 0\norder: sorted\ninput: the same records"),
    (lambda r: r[:-1], 1, "1 of its 4000 records lost"),
    (lambda r: r[:1] + r, 1, "duplicate keys: 1\norder: sorted\ninput: 1 added"),
    (lambda r: r[:-1] + [r[-1] + b"x"], 1, "altered"),
    (lambda r: r[:2500] + r[2501:2499:-1] + r[2502:], 1, "the first is record 502 of out/part-1"),
    (lambda r: r[2000:] + r[:2000], 1, "the first is record 1 of out/part-1"),
])
@pytest.mark.parametrize("batches", [[], ["--tune=credit=30"]], ids=["whole", "batched"])
def test_validate_finds_what_is_wrong(tp, change, status, told, batches):
    records = change(sorted(NUMBERS))
    tp.write("out/part-0", lines(records[:2000]))
    tp.write("out/part-1", lines(records[2000:]))
    result = tp.run("validate", *TINY, *batches, "--input", tp.write("in", lines(NUMBERS)), "out")
    assert result.returncode == status
    assert f"records: {len(records)}\n" in result.stdout.decode()
    assert told in result.stdout.decode()


@pytest.mark.parametrize("options", ["-k2,2nr --header --comments=#", "--format=tsv --column=n:n"])
def test_validate_accepts_what_sort_writes(tp, options):
    rows = [b"%s\t%d" % (b"#" * (n % 500 == 0) + b"x", n * 7 % 100) for n in range(3000)]
    tp.write("in", b"name\tn\n" + lines(rows))
    tp("sort", *options.split(), "--parts=3", "--compress=zst", "--output-dir=out", "in")
    assert b"records: 3000\n" in tp("validate", *options.split(), *TINY, "--input=in", "out")
    assert tp.run("validate", *options.split(), "in").returncode == 1


def test_keys_too_long_to_be_cut_points_still_give_balanced_parts(tp):
    records = [b"x" * 20000 + b"%03d" % number for number in range(400)]
    tp.write("in", lines(reversed(records)))
    result = tp.run("sort", "-S64M", "in", "--output-dir", "out", "--parts", 200)
    assert result.returncode == 0 and b"out has no _partition.lst" in result.stderr
    assert tp.parts("out") == [lines(records[at:at + 2]) for at in range(0, 400, 2)]
    assert not (tp.directory / "out/_partition.lst").exists()


def test_a_random_order_needs_its_seed_to_use_a_partition_file(tp):
    assert "--seed" in tp.refuses("sort", "-R", "--partition-file=cuts", "--output-dir=out")
