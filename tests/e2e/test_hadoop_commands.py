"""teragen, terasort, teravalidate and wordcount, against what Hadoop and gensort really wrote."""

import hashlib
import shutil

import pytest

from harness import SANITIZED, TINY, golden, parts

SHA256 = {
    "generated 1k": "58bc059727593984c8b04682ac359c4db035a6225097e824afb660f275566e0c",
    "sorted 1k": "29f4ddc39cf4122053e56991184333800d08e15d471c81c9f370105e94144cdf",
    "generated 1m": "cf78d55c00a01477428d0c03cb4ce1333ac011735a94b5444e9952e5bd21f68c",
    "sorted 1m": "449008cfca6f163efc3399396483c500a674b2d663ecb5592ceb817c51c6f3bc",
    "generated 5m": "be3e0d577289d07896d77ca1e84ec4530368e73264b0508918d38902132a2ef7",
    "sorted 5m": "8bd0eb6c4f25b536faf71ff64f14b3923cb9e318967de4da4b43f680728d7b45",
    "generated skewed": "6412ad20e9729e0cc711c3ab0cb1cdab195be80737df7f8d96279a54964d51f7",
    "sorted skewed": "ce78e28dbae6be665b3e5ebb69b9706372e78ffaa75286b24f9c694460b77613",
    "word counts": "faa7d37d110705a4e9a669f567bb05211d9dc0b244e81c51e9116b530d6a612b",
}
QUIETLY = ["--no-stats", "--no-sync"]


@pytest.fixture(autouse=True)
def remove_big_files(tmp_path):
    yield
    for path in tmp_path.glob("*/part-*"):
        path.unlink()


def sha256(directory):
    digest = hashlib.sha256()
    for path in sorted(directory.glob("part-*")):
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                digest.update(chunk)
    return digest.hexdigest()


def rows(directory):
    return [path.stat().st_size // 100 for path in sorted(directory.glob("part-*"))]


def files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize("tuning", [[], TINY], ids=["default", "tiny"])
def test_a_thousand_rows_from_end_to_end(tp, tmp_path, tuning):
    tp("teragen", *QUIETLY, *tuning, "-Dmapreduce.job.maps=3", "1000", "in")
    tp("terasort", *QUIETLY, *tuning, "-D", "mapreduce.job.reduces=4", "in", "out")
    tp("teravalidate", *QUIETLY, *tuning, "out", "report")
    assert rows(tmp_path / "in") == [334, 333, 333]
    assert sha256(tmp_path / "in") == SHA256["generated 1k"]
    assert rows(tmp_path / "out") == [250] * 4
    assert sha256(tmp_path / "out") == SHA256["sorted 1k"]
    assert tp.read("out/_partition.lst").hex() \
        == "0a3acb3eea862445891958" "0a79b851de662f73feacfe" "0ac035dfde543669363967"
    assert files(tmp_path / "report") \
        == {"_SUCCESS": b"", "part-r-00000": b"checksum\t1f9ffe645ec\n"}


def test_the_directories_are_hadoops_file_for_file(tp, tmp_path):
    tp("teragen", *QUIETLY, "-Dmapred.map.tasks=3", "1k", "in")
    tp("terasort", *QUIETLY, "-Dmapred.reduce.tasks=4", "in", "out")
    assert files(tmp_path / "in") == files(golden("teragen-1000"))
    assert files(tmp_path / "out") == files(golden("terasort-1000"))


@pytest.mark.parametrize("size, settings, expected", [
    ("1k", ["input.fileinputformat.split.maxsize=4321", "terasort.partitions.sample=205"],
     [118, 118, 127, 147, 175, 161, 154]),
    ("1m", [], [249137, 250760, 249697, 250406]),
    ("1m", ["terasort.simplepartitioner=true"], [250304, 250066, 249731, 249899]),
    ("5m", [], [500796, 512399, 504098, 500592, 501664, 497133, 494384, 488811, 502895, 497228]),
    ("5m", ["tasktracker.map.tasks.maximum=2"],
     [501736, 510323, 501848, 502895, 499158, 495228, 494499, 496448, 502608, 495257]),
])
def test_terasort_cuts_where_hadoop_does(tp, tmp_path, size, settings, expected):
    if size == "5m" and SANITIZED:
        pytest.skip("slow under the sanitizers, and takes the same paths as a million rows")
    tp("teragen", *QUIETLY, "-Dmapreduce.job.maps=1", size, "in")
    assert sha256(tmp_path / "in") == SHA256[f"generated {size}"]
    tp("terasort", *QUIETLY, f"-Dmapreduce.job.reduces={len(expected)}",
       *[f"-Dmapreduce.{setting}" for setting in settings], "in", "out")
    assert rows(tmp_path / "out") == expected
    assert sha256(tmp_path / "out") == SHA256[f"sorted {size}"]


@pytest.mark.parametrize("count", [0, 1, 3])
def test_fewer_rows_than_parts(tp, count):
    tp("teragen", *QUIETLY, "-Dmapreduce.job.maps=4", count, "in")
    tp("terasort", *QUIETLY, "-Dmapreduce.job.reduces=8", "in", "out")
    tp("teravalidate", *QUIETLY, "out", "report")
    assert (len(tp.parts("out")), len(b"".join(tp.parts("out")))) == (8, count * 100)


def test_a_trillion_rows_are_ten_to_the_twelfth(tp):
    assert "100 TB" in tp.refuses("teragen", "1t", "out")


def test_a_meaningless_setting_is_named_once_and_times_are_printed(tp):
    result = tp.run("teragen", "-Ddfs.replication=1", "-Ddfs.replication=2", "10", "out")
    assert (result.returncode, result.stderr.count(b"dfs.replication")) == (0, 1)
    assert b"part-m-00001" in result.stderr


@pytest.mark.parametrize("tuning", [[], ["--tune=split=100"]], ids=["default", "tiny"])
def test_teravalidate_reports_disorder_and_fails(tp, tuning):
    result = tp.run("teravalidate", *QUIETLY, *tuning, golden("teravalidate/misordered"), "report")
    assert result.returncode == 1
    assert sorted(tp.read("report/part-r-00000").splitlines()) \
        == sorted(golden("teravalidate/misordered.report").read_bytes().splitlines())


@pytest.mark.parametrize("options, checksum", [
    ("--layout gensort 1000", "1ea6370b955"),
    ("--layout ascii 1000", "1f5dfb3631a"),
    ("--layout gensort --skew 1000", "1e96301166b"),
    ("--layout ascii --skew 1000", "1eef17d1cac"),
    (f"--layout gensort --start {10**30 + 7} 100", "2dedbf3a3d"),
    (f"--layout ascii --start {10**30 + 7} 100", "31ab07404c"),
    (f"--layout gensort --skew --start {10**30 + 7} 100", "3100894414"),
    (f"--layout ascii --start {2**64 - 50} 100", "324c765686"),
    (f"--layout gensort --skew --start {2**60 - 50} 100", "33c9a9e437"),
])
def test_gensort_layouts_have_gensorts_checksums(tp, options, checksum):
    tp("teragen", *QUIETLY, *TINY, *options.split(), "in")
    assert f"checksum: {checksum}\n".encode() in tp.run("validate", "--format=tera", "in").stdout


def test_skewed_ascii_records_sort_and_validate_as_with_valsort(tp, tmp_path):
    tp("teragen", *QUIETLY, "--layout=ascii", "--skew", "1m", "in")
    tp("sort", "--format=tera", "--no-sync", "--parts=3", "--output-dir=out", "in")
    assert sha256(tmp_path / "in") == SHA256["generated skewed"]
    assert sha256(tmp_path / "out") == SHA256["sorted skewed"]
    assert tp("validate", "--format=tera", "--input=in", "out") == (
        b"records: 1000000\nchecksum: 7a135fbce6df2\nduplicate keys: 35\norder: sorted\n"
        b"input: the same records\n")


@pytest.mark.parametrize("name", [
    "text-default", "text-none", "text-block", "bytes-default", "bytes-none",
])
def test_wordcount_follows_hadoops_partition_files(tp, name):
    cuts = golden(f"wordcount/partition-files/{name}.seq")
    tp("wordcount", *QUIETLY, "-Dmapreduce.job.reduces=4",
       f"-Dmapreduce.totalorderpartitioner.path={cuts}", golden("wordcount/words.txt"), "out")
    assert tp.parts("out") == parts(golden("wordcount/total-order"))


def test_wordcount_is_in_total_order_by_itself(tp, tmp_path):
    shutil.copy(golden("wordcount/words.txt"), tmp_path)
    tp("wordcount", *QUIETLY, "-Dmapreduce.job.reduces=3", "*.txt", "out")
    assert [part.count(b"\n") for part in tp.parts("out")] == [217] * 3
    assert sha256(tmp_path / "out") == SHA256["word counts"]


def test_odd_words_are_hadoops_except_that_invalid_utf8_is_kept(tp):
    def valid(counts):
        text = counts.decode(errors="replace")
        return [line for line in text.split("\n") if "\ufffd" not in line]

    ours = tp("count", "--by=words", golden("wordcount/edge.txt"))
    assert valid(ours) == valid(golden("wordcount/edge.counts").read_bytes())
    assert tp("count", "--by=words", input=b"\xff a\xc3 \xff") == b"a\xc3\t1\n\xff\t2\n"
