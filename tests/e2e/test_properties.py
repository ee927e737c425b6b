"""Random records, budgets, processes and routes, against plain references.

TERAPIPE_ROUNDS says how many cases each test draws, and TERAPIPE_SEED picks other ones.
"""

import collections
import csv
import decimal
import gzip
import io
import itertools
import os
import random
import re

import pytest

from harness import gnu_sort, lines, tool, tune

FIRST_SEED = int(os.environ.get("TERAPIPE_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("TERAPIPE_ROUNDS", "16")))
ORDERS = ["", "", "", "-r", "-f", "-n", "-k1,1", "-k2,2n -k1,1r", "-k2", "-t a -k2,3", "-k1,1V"]


@pytest.fixture(params=SEEDS)
def rng(request):
    return random.Random(request.param)


def draw_tuning(rng):
    sizes = {"split": [300, "1K", "20K"], "bucket": [500, "2K", "50K"], "run": ["1K", "4K", "64K"],
             "sort": ["2K", "8K"], "table": ["2K", "16K"], "task": ["1K", "9K"], "sample": ["2K"],
             "cuts": [1, 3, 200]}
    chosen = {name: rng.choice(values) for name, values in sizes.items() if rng.random() < 0.7}
    extras = [f"--mappers={rng.randint(1, 3)}", f"--reducers={rng.randint(1, 3)}",
              "--compress-scratch", "-S1K"]
    return tune(**chosen) + [option for option in extras if rng.random() < 0.3]


def draw_records(rng):
    """Shared prefixes, hot keys, long lines and existing order all have paths of their own."""
    alphabet = rng.choice([b"ab", b"ab 019", b"aA \t-1.\0\xff", bytes(range(11, 256))])
    prefix = rng.choice([b"", b"", b"http://example.org/", b"p" * 100])

    def word():
        size = 3000 if rng.random() < 0.002 else rng.choice([0, 1, 3, 8, 9, 20])
        return bytes(rng.choices(alphabet, k=size))

    pool = [prefix + word() + b" %d" % rng.randrange(-9, 99) + word()
            for _ in range(rng.choice([1, 5, 200, 2000, 2000]))]
    pool += [pool[0]] * rng.choice([0, 0, len(pool)]) + [b""]
    records = rng.choices(pool, k=rng.choice([0, 1, 30, 1000, 3000, 3000]))
    return rng.choice([list, list, sorted, lambda items: sorted(items)[::-1]])(records)


def draw_pieces(rng, records):
    edges = sorted(rng.randint(0, len(records)) for _ in range(rng.choice([0, 0, 1, 4])))
    return [records[start:end] for start, end in zip([0, *edges], [*edges, len(records)])]


def run_somehow(tp, rng, words, contents, may_cut=True):
    """Feeds the contents by random routes, and returns the output files."""
    piped = rng.randrange(2 * len(contents))
    names = []
    for index, content in enumerate(contents):
        packed = rng.random() < 0.25
        names.append("-" if index == piped else f"in{index}" + ".gz" * packed)
        if index != piped:
            tp.write(names[-1], gzip.compress(content, 1) if packed else content)

    packed = rng.random() < 0.2
    route = rng.choice(["pipe", "file", "parts", "parts"] if may_cut else ["pipe", "file"])
    options = {"pipe": [], "file": ["-o", "out"],
               "parts": ["--output-dir=out", f"--parts={rng.choice([1, 2, 5, 40])}"]}[route]
    if route == "parts" and rng.random() < 0.4:
        options += ["--sampler", rng.choice(["tera", "split:50", "random:0.1,99", "interval:.3"])]
    options += draw_tuning(rng) + ["--compress=gz"] * packed
    outputs = [tp(*words, *options, "--no-sync", *names,
                  input=contents[piped] if piped < len(contents) else None)]
    if route != "pipe":
        outputs = [tp.read("out")] if route == "file" else tp.parts("out")
    return [gzip.decompress(output) for output in outputs] if packed else outputs


def as_files(rng, pieces, header=b""):
    return [(header + lines(piece))[:-1 if piece and piece[-1] and rng.random() < 0.3 else None]
            for piece in pieces]


def test_sort_matches_gnu_sort(tp, rng):
    records = draw_records(rng)
    options = rng.choice(ORDERS).split() + rng.choice([[], [], ["-s"], ["-u"]])
    outputs = run_somehow(tp, rng, ["sort", *options], as_files(rng, draw_pieces(rng, records)))
    assert b"".join(outputs) == gnu_sort(*options, input=lines(records))

    # If no key is in two parts, dropping repeats part by part drops them all.
    if len(outputs) <= 5:
        assert b"".join(gnu_sort(*options, "-u", input=output) for output in outputs) \
            == gnu_sort(*options, "-u", input=b"".join(outputs))


def test_parts_are_reproduced_by_their_own_partition_file(tp, rng):
    tp.write("in", lines(draw_records(rng)))
    command = rng.choice(["sort", "sort", "sort -u", "sort --comments=a", "count"])
    words = [*command.split(), *rng.choice(ORDERS).split(), "--no-sync", "in"]
    tp(*words, *draw_tuning(rng), "--output-dir=a", "--parts", rng.choice([2, 7, 30]))
    tp(*words, *draw_tuning(rng), "--output-dir=b", "--partition-file=a/_partition.lst")
    assert tp.parts("a") == tp.parts("b")


def test_headers_and_comments_stay_on_top(tp, rng):
    records = [rng.choice([b"##"] + [b"", b"#x"] * 9) + record for record in draw_records(rng)]
    options = rng.choice(ORDERS).split() + rng.choice([[], ["-u"]])
    header = lines([b"z header", b"", b"a" * 2000][:rng.randrange(4)])
    outputs = run_somehow(
        tp, rng, ["sort", *options, "--comments=##", f"--header={len(header.splitlines())}"],
        as_files(rng, draw_pieces(rng, records), header))
    assert all(output.startswith(header) for output in outputs)
    comments = [record for record in records if record.startswith(b"##")]
    others = [record for record in records if not record.startswith(b"##")]
    assert b"".join(output[len(header):] for output in outputs) \
        == lines(comments) + gnu_sort(*options, input=lines(others))


def test_merge_matches_gnu_sort(tp, rng):
    options = rng.choice(ORDERS).split() + rng.choice([[], ["-s"], ["-u"]])
    contents = [gnu_sort(*options, input=lines(piece)) if rng.random() < 0.8 else lines(piece)
                for piece in draw_pieces(rng, draw_records(rng))]
    paths = [tp.write(f"plain{index}", content) for index, content in enumerate(contents)]
    assert run_somehow(tp, rng, ["sort", "-m", *options], contents, may_cut=False) \
        == [gnu_sort("-m", *options, *paths)]


def test_check_matches_gnu_sort(tp, rng):
    options = rng.choice(ORDERS).split() + rng.choice([[], ["-s"], ["-u"]])
    records = gnu_sort(*options, input=lines(draw_records(rng))).split(b"\n")[:-1]
    if records and rng.random() < 0.7:
        records.insert(rng.randrange(len(records)), rng.choice(records))
    tp.write("in", lines(records))
    words = ["sort", "-c", *options, rng.choice(["in", "-"])]
    theirs = tp.finish(tp.spawn(words, env={"LC_ALL": "C"}), lines(records))
    ours = tp.run(*words, *draw_tuning(rng), input=lines(records))
    assert ours.returncode == theirs.returncode
    assert ours.stderr.partition(b":")[2] == theirs.stderr.partition(b":")[2]


def test_fixed_records_match_a_plain_sort(tp, rng):
    size = rng.choice([1, 2, 8, 13, 100, 3000])
    key_size = rng.randint(1, min(size, 20))
    alphabet = rng.choice([b"\0\xff", b"\n\0a", bytes(range(256))])
    count = rng.randrange(60000 // (size + 20))
    records = [bytes(rng.choices(alphabet, k=size)) for _ in range(count)]
    options = [option for option in ("-r", "-s", "-u") if rng.random() < 0.3]
    reach = key_size if {"-s", "-u"} & set(options) else size
    expected = sorted(records, key=lambda record: record[:reach], reverse="-r" in options)
    if "-u" in options:
        expected = [next(group) for _, group in itertools.groupby(expected, lambda r: r[:key_size])]
    words = ["sort", "--record-size", size, "--key-size", key_size, *options]
    contents = [b"".join(piece) for piece in draw_pieces(rng, records)]
    assert b"".join(run_somehow(tp, rng, words, contents)) == b"".join(expected)


def expect_amounts(tp, rng, words, contents, amounts):
    top = rng.choice([0, 0, 1, 7, 100000])
    rows = sorted(amounts.items())
    if top:
        rows = sorted(rows, key=lambda row: -row[1])[:top]
        words = [*words, "--top", top]
    assert b"".join(run_somehow(tp, rng, words, contents, may_cut=not top)) \
        == lines(key + b"\t" + str(amount).encode() for key, amount in rows)


def test_counts_match_a_counter(tp, rng):
    records = draw_records(rng)
    options, keys_of = rng.choice([
        ([], lambda record: [record]),
        (["-t", " ", "-k1,1"], lambda record: record.split(b" ")[:1]),
        (["--by=words"], re.compile(rb"[^ \t\r\f]+").findall),
    ])
    counts = collections.Counter(key for record in records for key in keys_of(record))
    expect_amounts(tp, rng, ["count", *options], as_files(rng, draw_pieces(rng, records)), counts)


def test_characters_match_a_counter(tp, rng):
    text = rng.choices("ab \t\r\n\féß中文😀", k=rng.choice([1, 50, 9000]))
    counts = collections.Counter(char.encode() for char in text if char not in " \t\r\n\f")
    contents = [(rng.choice(["", "\ufeff"]) + "".join(piece)).encode()
                for piece in draw_pieces(rng, text)]
    expect_amounts(tp, rng, ["count", "--by=chars"], contents, counts)


def test_sums_are_exact(tp, rng):
    sums = collections.defaultdict(decimal.Decimal)
    records = []
    keys = rng.choice([2, 50, 5000])
    for _ in range(rng.choice([1, 3000])):
        key = b"k%d" % rng.randrange(keys)
        amount = decimal.Decimal(rng.randrange(-10**18, 10**18)).scaleb(-rng.randrange(4))
        sums[key] += amount
        records.append(b"%s,%s" % (key, str(amount).encode()))
    expect_amounts(tp, rng, ["count", "-t,", "-k1,1", "--sum=2"],
                   as_files(rng, draw_pieces(rng, records)), sums)


def test_uniq_matches_sort_and_uniq(tp, rng):
    records = draw_records(rng)
    options = rng.choice(ORDERS).split()
    outputs = run_somehow(tp, rng, ["count", "--uniq", *options],
                          as_files(rng, draw_pieces(rng, records)))
    assert b"".join(outputs) == tool("uniq", "-c", input=gnu_sort(*options, input=lines(records)))


def draw_table(rng):
    """Returns the options, the header and, for each row, its text, its number and its bytes."""
    separator = rng.choice(",;\t")
    style = {"delimiter": separator, "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])}
    ending = rng.choice([b"\n", b"\r\n"])

    def spell(*cells):
        out = io.StringIO()
        csv.writer(out, **style).writerow(cells)
        return out.getvalue().encode()[:-2] + ending

    texts = ["".join(rng.choices('ab ,;\t"\n\ré', k=rng.choice([0, 1, 2, 9, 40])))
             for _ in range(rng.choice([3, 500]))]
    rows = []
    for index in range(rng.choice([0, 1, 40, 1500])):
        text, number = rng.choice(texts), rng.choice([None, *range(-20, 20)])
        rows.append((text.encode(), number, spell(index, text, number)))
    return ["--format=csv", "-t", separator], spell("id", "text", "number"), rows


def test_tables_match_a_plain_sort(tp, rng):
    options, header, rows = draw_table(rng)
    contents = [header + b"".join(row[2] for row in piece) for piece in draw_pieces(rng, rows)]
    words = ["sort", *options, "--column=text", "--column=number:nr"]
    outputs = run_somehow(tp, rng, words, contents)
    rows.sort(key=lambda row: (row[0], row[1] is None, -(row[1] or 0)))
    assert all(output.startswith(header) for output in outputs)
    assert b"".join(output[len(header):] for output in outputs) == b"".join(row[2] for row in rows)


def test_the_counts_of_a_table_read_back_as_tsv(tp, rng):
    options, header, rows = draw_table(rng)
    contents = [header + b"".join(row[2] for row in piece) for piece in draw_pieces(rng, rows)]
    outputs = run_somehow(tp, rng, ["count", *options, "--column=text", "--sum=number"], contents)
    sums = collections.Counter()
    for text, number, _ in rows:
        sums[text] += number or 0
    read = csv.reader(io.StringIO(b"".join(outputs).decode(), newline=""), delimiter="\t")
    assert [(text.encode(), int(amount)) for text, amount in read] == sorted(sums.items())
