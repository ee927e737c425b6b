"""Compressed inputs and outputs, against the real gzip, zstd, bgzip and tabix."""

import base64
import random

import pytest

from harness import TINY, gnu_sort, lines, needs, tool

CODECS = [pytest.param(name, suffix, marks=needs(name))
          for name, suffix in [("gzip", "gz"), ("bgzip", "bgz"), ("zstd", "zst")]]


def noise(count):
    rng = random.Random(count)
    return lines(base64.b64encode(rng.randbytes(60)) for _ in range(count))


@pytest.mark.parametrize("program, suffix", CODECS)
def test_joined_members_are_read_and_a_cut_file_is_an_error(tp, program, suffix):
    joined = b"".join(tool(program, "-c", input=text) for text in (b"c\n", b"", b"a\nb\n"))
    assert tp("sort", tp.write(f"in.{suffix}", joined)) == b"a\nb\nc\n"
    cut = tp.write(f"cut.{suffix}", joined[:-6])
    for command in (["sort"], ["sort", "-m"], ["count"]):
        assert f"cut.{suffix}" in tp.refuses(*command, "-o", "out", cut)


@pytest.mark.parametrize("program, suffix", CODECS)
def test_damage_is_an_error(tp, program, suffix):
    packed = bytearray(tool(program, "-c", input=noise(1000)))
    packed[len(packed) // 2] ^= 1
    for content in (packed, b"plain text\n"):
        assert f"in.{suffix}" in tp.refuses("sort", tp.write(f"in.{suffix}", content))


@pytest.mark.parametrize("program, suffix", CODECS)
def test_a_large_file_goes_in_and_out(tp, program, suffix):
    given = noise(20000) * 12
    tp.write(f"in.{suffix}", tool(program, "-c", input=noise(20000)) * 12)
    tp("sort", f"in.{suffix}", "-o", f"out.{suffix}")
    assert tool(program, "-dc", input=tp.read(f"out.{suffix}")) == gnu_sort(input=given)
    assert b"the same records" in tp("validate", "--input", f"in.{suffix}", f"out.{suffix}")


@pytest.mark.parametrize("program, suffix", [CODECS[0], CODECS[2]])
@pytest.mark.parametrize("count", [0, 2, 500])
def test_parts_and_standard_output_are_compressed_on_request(tp, program, suffix, count):
    given = noise(count)
    assert tool(program, "-dc", input=tp("sort", "--compress", suffix, *TINY, input=given)) \
        == gnu_sort(input=given)
    tp("sort", "--compress", suffix, "--parts=3", "--output-dir=out", *TINY, input=given)
    assert tool(program, "-dc", *[f"out/part-r-0000{n}.{suffix}" for n in range(3)],
                cwd=tp.directory) == gnu_sort(input=given)


@needs("zstd")
def test_a_directory_may_mix_codecs(tp):
    tp.write("in/a.gz", tool("gzip", input=b"name\nc"))
    tp.write("in/b.zst", tool("zstd", input=b"name\na\n"))
    tp.write("in/c", b"name\nb\n")
    assert tp("sort", "--header", "in") == b"name\na\nb\nc\n"


def test_bgzf_that_is_cut_between_blocks_is_an_error(tp):
    packed = tp("sort", "--compress=gz", input=lines(b"%d" % number for number in range(50000)))
    tp.write("cut.gz", packed[:int.from_bytes(packed[16:18], "little") + 1])
    assert "cut.gz: the BGZF data is cut short" in tp.refuses("sort", "cut.gz")


@needs("tabix")
def test_tabix_indexes_the_output(tp):
    rng = random.Random(1)
    rows = [b"chr%d\t%d\t%d" % (rng.randint(1, 3), start, start + 1)
            for start in rng.sample(range(10**5), 30000)]
    tp("sort", "-k1,1", "-k2,2n", "--comments=#", "--tune=task=50K", "--tune=bucket=50K",
       "-o", "out.bed.gz", input=lines([*rows, b"#late comment"]))
    tool("tabix", "-p", "bed", "out.bed.gz", cwd=tp.directory)
    assert tool("tabix", "out.bed.gz", "chr2", cwd=tp.directory) \
        == gnu_sort("-k2,2n", input=lines(row for row in rows if row.startswith(b"chr2")))
