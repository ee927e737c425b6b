"""--stage NAME=COMMAND: a stage written in another language, and ours under other programs."""

import random
import re
import shlex
import sys

import msgpack
import pytest
from harness import PROGRAM, ROOT, SANITIZED, gnu_sort, lines, needs, tune
from sabotage import eventually, states

PYTHON_SAMPLER = shlex.join([sys.executable, str(ROOT / "launch/examples/sampler.py")])
SWAPPED = [f"--stage=sampler={PYTHON_SAMPLER}", *tune(split="32K", bucket="8K")]
OURS = shlex.join([str(PROGRAM), "stage"])
STAGES = ["splitter", "sampler", "mapper", "broker", "reducer", "validator"]


@pytest.fixture
def text(tp):
    """Also in the file "in". Some lines are empty, repeated, very long or not UTF-8."""
    chance = random.Random(1)
    records = [chance.randbytes(chance.randrange(30)).replace(b"\n", b"") for _ in range(12000)]
    records += [b"hot"] * 3000 + [b"long" * 2000]
    chance.shuffle(records)
    return tp.write("in", lines(records)).read_bytes()


def run(tp, *arguments, input=None):
    """Runs a job, which must leave no process behind."""
    process = tp.start(*arguments)
    result = tp.finish(process, input)
    eventually(lambda: not states(process))
    return result


def output(tp, *arguments, input=None):
    result = run(tp, *arguments, input=input)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout


def complaint(tp, *arguments):
    result = run(tp, *arguments, "-o", "out", "in")
    assert result.returncode == 2
    assert [path.name for path in tp.directory.iterdir()] == ["in"]
    return result.stderr.decode()


def kept(tp, pattern):
    return [msgpack.unpackb(path.read_bytes()) for path in tp.directory.glob(f"kept/{pattern}")]


@pytest.mark.parametrize("options", [[], ["-u"], ["-s"], ["-z"]], ids=str)
def test_the_python_sampler_changes_no_byte(tp, text, options):
    assert output(tp, "sort", *SWAPPED, *options, "in") == gnu_sort(*options, input=text)


def test_mappers_divide_records_at_the_python_samplers_cuts(tp, text):
    output(tp, "sort", *SWAPPED, "--keep=kept", "in")
    statuses = [message["status"] for message in kept(tp, "receipt-*")]
    (cuts,) = [status["receipt"]["cuts"]["suffixes"] for status in statuses
               if status.get("role") == "sampler"]
    assert len(cuts) > 10 and b"hot" in cuts

    # The C sampler draws other lines, so these cuts can have come only from the Python one.
    output(tp, "sort", *SWAPPED[1:], "--keep=kept/ours", "in")
    for job in kept(tp, "ours/job-*"):
        assert job["job"].get("cuts", {}).get("suffixes") != cuts

    expected = [0] * (2 * len(cuts) + 1)
    for line in text.split(b"\n")[:-1]:
        expected[2 * sum(cut < line for cut in cuts) + (line in cuts)] += 1
    filled = [status["receipt"]["buckets"] for status in statuses if status.get("role") == "mapper"]
    assert [sum(block.get("records", 0) for block in bucket) for bucket in zip(*filled)] == expected


def test_the_python_sampler_passes_over_pipes_and_small_files(tp, text):
    for number in range(300):
        tp.write(f"small/{number}", b"%d\n" % number)
    expected = gnu_sort(input=text * 2 + lines(b"%d" % number for number in range(300)))
    assert output(tp, "sort", *SWAPPED, "in", "small", "-", input=text) == expected
    assert output(tp, "sort", *SWAPPED, input=text) == gnu_sort(input=text)


def test_the_python_sampler_reads_a_file_whose_name_is_not_utf8(tp, text):
    name = (tp.directory / "in").rename(tp.directory / "caf\udce9")
    assert output(tp, "sort", *SWAPPED, name) == gnu_sort(input=text)


@pytest.mark.parametrize("option", ["-n", "-r", "-k2"])
def test_the_python_samplers_refusal_ends_the_job_with_its_words(tp, text, option):
    assert complaint(tp, "sort", *SWAPPED, option) == (
        "terapipe: the Python sampler gave up: it knows only whole lines in byte order\n")


@pytest.mark.parametrize("stage", STAGES)
def test_any_stage_runs_under_a_wrapper(tp, text, stage):
    command = f"--stage={stage}=touch started; env {OURS} {stage}"
    assert output(tp, "sort", command, *SWAPPED[1:], "in") == gnu_sort(input=text)
    assert (tp.directory / "started").exists()


@needs("strace")
@pytest.mark.skipif(SANITIZED, reason="LeakSanitizer does not work under ptrace")
def test_strace_sees_a_mapper_write_its_runs(tp, text):
    command = f"--stage=mapper=strace -f -e trace=openat -o trace {OURS} mapper"
    assert output(tp, "sort", command, "--mappers=1", *SWAPPED[1:], "in") == gnu_sort(input=text)
    assert re.search(rb'/run-\d+\.1\.0", O_WRONLY', tp.read("trace"))


@needs("time")
def test_a_wrapper_gets_to_write_its_results(tp, text):
    command = f"--stage=mapper=env time -f 'exit %x' -o timed {OURS} mapper"
    assert output(tp, "sort", command, "--mappers=1", "in") == gnu_sort(input=text)
    assert tp.read("timed") == b"exit 0\n"


def test_what_a_stage_prints_stays_out_of_the_output(tp, text):
    result = run(tp, "sort", f"--stage=mapper=echo hello; {OURS} mapper", "--mappers=1", "in")
    assert (result.returncode, result.stderr) == (0, b"hello\n")
    assert result.stdout == gnu_sort(input=text)


@pytest.mark.parametrize("command, status", [("exit 3", 3), ("true", 0), ("./absent", 127)])
def test_a_command_that_ends_at_once_is_named(tp, text, command, status):
    assert complaint(tp, "sort", f"--stage=mapper={command}").endswith(
        f"terapipe: the mapper keeps failing: it exited with status {status}\n")


def test_what_a_command_leaves_in_the_background_ends_with_the_job(tp, text):
    command = f"--stage=mapper=sleep 100 & {OURS} mapper"
    assert output(tp, "sort", command, "in") == gnu_sort(input=text)


def test_a_killed_job_takes_its_wrapped_stages_with_it(tp):
    process = tp.start("sort", f"--stage=mapper=sleep 100 & touch started; {OURS} mapper")
    eventually((tp.directory / "started").exists)
    process.kill()
    eventually(lambda: not states(process))
    output(tp, "sort", input=b"")  # sweeps away the killed job's scratch


def test_the_protocol_page_names_every_field_and_value():
    page = (ROOT / "docs/protocol.md").read_text()
    shown = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    tables = "".join(path.read_text() for path in ROOT.glob("common/protocol/*_wire.c"))
    fields = re.findall(r"WIRE_(?:FIELD|NESTED|ARRAY)\(struct \w+, (\w+)", tables)
    values = re.findall(r'"(\w+)"', tables)
    assert fields and values
    assert {*fields, *values} - shown == set()
