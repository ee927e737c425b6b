"""Damaged scratch, a changing input and a lack of room give a redo or an error that says where."""

import os
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import PROGRAM, lines
from sabotage import ALONE, DAMAGES, DATA, SMALL, SORTED, Sabotaged, flip

NOBODY = 65534


@pytest.fixture(autouse=True)
def inputs(tp):
    tp.write("data", DATA)


def limited(kind, most):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most))}


def flip_last(path):
    flip(path, path.stat().st_size - 1)


@pytest.mark.parametrize("damage", [*DAMAGES.values(), flip_last], ids=[*DAMAGES, "last-byte"])
@pytest.mark.parametrize("options", [[], ["-u"], ["--compress-scratch"]], ids=str)
def test_a_damaged_run_is_made_again(tp, damage, options):
    job = Sabotaged(tp, ["reduce-start.stop"], "sort", *SMALL, *ALONE, *options, "data")
    with job.frozen():
        damage(job.scratch_files("run-*")[0])
    assert job.output() == SORTED
    assert len(job.events("reopened")) == 1


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("words", [["data"], ["-m", "sorted"]], ids=str)
def test_a_damaged_piece_is_made_again_before_it_is_printed(tp, damage, words):
    tp.write("sorted", SORTED)
    job = Sabotaged(tp, ["deliver-start.stop"], "sort", *SMALL, *ALONE, *words)
    with job.frozen():
        DAMAGES[damage](min(job.scratch_files("piece-*"), key=lambda path: int(path.stem[6:])))
    assert job.output() == SORTED
    assert len(job.events("reopened")) == 1


def test_a_damaged_run_of_a_reducers_own_is_made_again(tp):
    job = Sabotaged(tp, ["spiller-after-run.pass", "spiller-after-run.stop"], "sort", *ALONE,
                    "--tune=bucket=1M", "--tune=run=1M", "--tune=sort=20K", "data")
    with job.frozen():
        flip(job.scratch_files("run-*.257.0")[0])  # private runs have attempts past 256
    assert job.output() == SORTED
    assert [event["role"] for event in job.events("failed")] == ["reducer"]


def piped(tp, path):
    return tp.spawn(["cat", path]).stdout


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_run_of_a_pipe_is_an_error(tp, damage):
    job = Sabotaged(tp, ["reduce-start.stop"], "sort", *SMALL, *ALONE, "-o", "out",
                    stdin=piped(tp, "data"))
    with job.frozen():
        DAMAGES[damage](run := job.scratch_files("run-*")[0])
    assert str(run) in job.complaint()


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("point, options", [("map", []), ("merge", ["-m"]), ("merge", ["-mu"])])
def test_a_damaged_spool_is_an_error(tp, damage, point, options):
    job = Sabotaged(tp, [f"{point}-start.stop"], "sort", *SMALL, *ALONE, *options, "-o", "out",
                    stdin=piped(tp, tp.write("sorted", SORTED[:4000])))
    with job.frozen():
        DAMAGES[damage](job.scratch_files("spool-*")[0])
    assert str(tp.scratch) in job.complaint()


def append(path):
    with open(path, "ab") as file:
        file.write(b"more\n")


@pytest.mark.parametrize("change", [*DAMAGES.values(), append], ids=[*DAMAGES, "appended"])
@pytest.mark.parametrize("point, options", [("map", []), ("merge", ["-m"])])
def test_an_input_that_changes_is_an_error(tp, change, point, options):
    os.utime(tp.directory / "data", (0, 0))
    job = Sabotaged(tp, [f"{point}-start.pass", f"{point}-start.stop"], "sort", *SMALL, *ALONE,
                    *options, "-o", "out", "data")
    with job.frozen():
        change(tp.directory / "data")
    assert "data" in job.complaint()


def test_an_unreadable_input_is_named(tp):
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        directory.chmod(0o777)
        (directory / "secret").write_bytes(DATA)
        (directory / "secret").chmod(0)
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
        words = [shutil.copy(PROGRAM, directory), "sort", "-T", ".", "-o", "out", "secret"]
        result = tp.finish(tp.spawn(words, cwd=directory, **user))
        assert result.returncode == 2
        assert b"secret: Permission denied" in result.stderr
        assert {path.name for path in directory.iterdir()} == {"secret", PROGRAM.name}


def test_a_missing_scratch_directory_is_named(tp):
    assert "missing" in tp.refuses("sort", "-T", "missing", "-o", "out", "data")


@pytest.mark.parametrize("words", [["data"], [], ["-u", "data"]], ids=str)
def test_scratch_past_the_file_size_limit_is_named(tp, words):
    assert str(tp.scratch) in tp.refuses("sort", "-o", "out", *words, input=DATA,
                                         **limited(resource.RLIMIT_FSIZE, 4096))


@pytest.mark.parametrize("words", [["-o"], ["-u", "-o"], ["--output-dir"]], ids=str)
def test_an_output_past_the_file_size_limit_is_named(tp, words):
    assert " out" in tp.refuses("sort", *SMALL, *words, "out", "data",
                                **limited(resource.RLIMIT_FSIZE, len(DATA) // 2))


@pytest.mark.parametrize("command, culprit", [
    ("sort -T tiny -o out data", "tiny"),
    ("sort -u -T tiny -o out data", "tiny"),
    ("sort -T tiny -o out < <(cat data)", "tiny"),
    ("sort -o tiny/out data", "tiny/out"),
    ("sort -u -o tiny/out data", "tiny/out"),
    ("sort --output-dir tiny/out --parts 2 < <(cat data)", "tiny/out"),
])
def test_a_full_disk_is_named_and_left_empty(tp, command, culprit):
    (tp.directory / "tiny").mkdir()
    inside = ["unshare", "--mount", "--map-root-user", "bash", "-c"]
    mount = "mount -t tmpfs -o size=32k tmpfs tiny"
    if not shutil.which("unshare") or tp.finish(tp.spawn([*inside, mount])).returncode != 0:
        pytest.skip("needs leave to mount a file system")
    result = tp.finish(tp.spawn([*inside, f'{mount}; "$TERAPIPE" {command}; echo $?; ls -A tiny']))
    assert result.stdout == b"2\n"
    assert culprit in result.stderr.decode()
    assert not (tp.directory / "out").exists()


def test_a_full_standard_output_is_an_error(tp):
    with open("/dev/full", "wb") as full:
        assert "standard output: No space" in tp.refuses("sort", "data", stdout=full)


@pytest.mark.parametrize("options", [["-m"], []], ids=str)
def test_a_thousand_files_need_few_descriptors(tp, options):
    names = [tp.write(f"many/{number}", b"%d\n" % number) for number in range(1000)]
    assert tp("sort", "-n", *options, *names, stdin=subprocess.DEVNULL,
              **limited(resource.RLIMIT_NOFILE, 128)) == lines(b"%d" % n for n in range(1000))
