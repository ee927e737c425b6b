"""Commands from real pipelines, and small inputs that other sorters have got wrong."""

import random

import pytest

from harness import TINY, gnu_sort, lines, tune


def table():
    rng = random.Random(1)
    return lines("\t".join([
        rng.choice(["chr1", "chr2", "chr10", "chrX", "7", "12"]), str(rng.randrange(300)),
        str(rng.randrange(9)), f"id{rng.randrange(200)}", f"2024-0{rng.randint(1, 9)}",
        rng.choice("+-"), rng.choice(["a", "B", "."]), f"{rng.random() ** 40:.3g}",
    ]).encode() for _ in range(3000))


@pytest.mark.parametrize("script", [
    "sort -k1,1 -k2,2n in",
    "sort -k1,1V -k2,2n <in",
    "sort -k8gr,8gr in",
    "sort -t $'\\t' -k1,1n -k2,2n -s -u in",
    "cp in f; sort -k2,2nr -S 50% -o f f; cat f",
    "sort -k4,4 -k5,5r in | sort -k4,4 -u",
    "cut -f4 in | sort | uniq -c | sort -rn | head",
    "(head -n 1 in; tail -n +2 in | sort -d -k7)",
    "keys='-k1,1V -k2,2n -k3,3nr -k4,4 -k5,5r -k6,6 -k7,7f'; split -l 100 in x;"
    "for f in x*; do LC_ALL=C command sort $keys -o $f $f; done; sort -m $keys x*",
])
def test_pipelines_give_what_they_give_with_gnu_sort(tp, script):
    tp.write("in", table())
    theirs = tp.shell(script, env={"LC_ALL": "C"})
    ours = tp.shell(f'sort() {{ terapipe sort {" ".join(TINY)} "$@"; }}; {script}')
    assert theirs.stdout
    assert (ours.stdout, ours.stderr) == (theirs.stdout, b"")


@pytest.mark.parametrize("options, given, expected", [
    ("-u", b"k-\nk\nk-1\nk1\nk\n", b"k\nk-\nk-1\nk1\n"),
    ("-n", b"+7\n3\n1e2\n-0\n", b"+7\n-0\n1e2\n3\n"),
    ("-nu", b"9007199254740993\n9007199254740992\n", b"9007199254740992\n9007199254740993\n"),
    ("-u -k1,1", b"k 2\nj 9\nk 1\n", b"j 9\nk 2\n"),
    ("-k1,1 -k2,2n --comments #", b"##v3\nc2\t5\n##region c1\nc1\t9\nc1\t10\n",
     b"##v3\n##region c1\nc1\t9\nc1\t10\nc2\t5\n"),
    ("-ur --comments #", b"#b\nx\n#a\n#b\ny\nx\n", b"#b\n#a\n#b\ny\nx\n"),
    ("--header --comments #", b"name\nb\n#c\na\n", b"name\n#c\na\nb\n"),
    ("--header=3", b"z\ny", b"z\ny\n"),
])
def test_small_inputs(tp, options, given, expected):
    assert tp("sort", *options.split(), input=given) == expected


@pytest.mark.parametrize("locale", ["C", "C.UTF-8", "en_US.UTF-8", "de_DE"])
def test_the_locale_does_not_change_the_order(tp, locale):
    given = b"chrY\t5\nGL8.2\t9\nchr10\t7\nchr2\t10\nchr2\t9\n"
    assert tp("sort", "-k1,1", "-k2,2n", input=given, env={"LANG": locale, "LC_ALL": locale}) \
        == b"GL8.2\t9\nchr10\t7\nchr2\t9\nchr2\t10\nchrY\t5\n"


@pytest.mark.parametrize("size", range(1, 10))
def test_a_record_on_a_split_boundary(tp, size):
    given = b"c\r\na\r\nb\r\n"
    assert tp("sort", *tune(split=size), tp.write("in", given)) == b"a\r\nb\r\nc\r\n"
    assert tp("sort", *tune(split=size), input=given) == b"a\r\nb\r\nc\r\n"


def test_one_hot_key(tp):
    tp.write("in", b"m\n" * 1000 + b"z\na\n")
    tp("sort", "--parts=4", "--output-dir=sorted", "in")
    assert [part for part in tp.parts("sorted") if part] == [b"a\n", b"m\n" * 1000, b"z\n"]
    tp("count", "--parts=4", "--output-dir=counted", "in")
    assert b"".join(tp.parts("counted")) == b"a\t1\nm\t1000\nz\t1\n"


@pytest.mark.parametrize("sampler", [
    "", "--sampler=tera", "--sampler=random:0.001,5", "--sampler=split:3", "--sampler=interval:1",
    "--partitioner=simple",
])
@pytest.mark.parametrize("given", [b"x\ny\nx\nx\n", b""])
def test_equal_cut_points_and_too_few_keys(tp, given, sampler):
    tp("sort", "--parts=8", "--output-dir=out", *sampler.split(), input=given)
    assert len(tp.parts("out")) == 8
    assert b"".join(tp.parts("out")) == gnu_sort(input=given)


@pytest.mark.parametrize("sampler", ["", "--sampler=tera", "--partitioner=simple"])
@pytest.mark.parametrize("parts", [3, 7])
def test_the_top_of_the_key_range(tp, parts, sampler):
    records = [bytes([byte]) * 10 + b"v" * 90 for byte in (0xFF, 0x80, 0x00, 0x7F)]
    tp("sort", "--format=tera", "--parts", parts, "--output-dir=out", *sampler.split(),
       input=b"".join(records))
    assert b"".join(tp.parts("out")) == b"".join(sorted(records))


def test_no_stale_output(tp):
    tp.write("o", b"old\n")
    tp("sort", "-o", "o", input=b"")
    assert tp.read("o") == b""
    tp.write("o", b"b\na\n")
    tp("sort", "-o", "o", "o")
    assert tp.read("o") == b"a\nb\n"


def test_a_merge_may_replace_one_of_its_inputs(tp):
    tp("sort", "-m", "-o", "a", tp.write("a", b"1\n3\n"), tp.write("b", b"2\n"))
    assert tp.read("a") == b"1\n2\n3\n"


def test_a_shuffle_keeps_equal_keys_together_and_follows_its_seed(tp):
    given = lines(b"%d %d" % (number % 50, number) for number in range(1000))
    first, again, other = (tp("sort", "-k1,1R", "--seed", seed, *tuning, input=given)
                           for seed, tuning in [(1, []), (1, TINY), (2, [])])
    assert first == again != other
    assert gnu_sort(input=first) == gnu_sort(input=given)
    keys = [line.split()[0] for line in first.splitlines()]
    assert sum(a != b for a, b in zip(keys, keys[1:])) == 49


def test_a_check_names_the_first_disorder_as_gnu_sort_does(tp):
    tp.write("in", lines(b"%05d" % (n if n not in (2000, 2900) else 7) for n in range(3000)))
    result = tp.run("sort", "-c", *TINY, "in")
    assert (result.returncode, result.stderr) == (1, b"terapipe: in:2001: disorder: 00007\n")
    result = tp.run("sort", "-C", "in")
    assert (result.returncode, result.stderr) == (1, b"")
