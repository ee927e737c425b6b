"""Keeping a job, inspecting it, replaying one task, stopping early and explaining the plan."""

import gzip
import json
import os
import random
import re
import shlex

import pytest
from harness import PROGRAM, gnu_sort, lines, needs, tune, unsanitized

SMALL = tune(split="8K", bucket="4K", run="8K", sort="8K", table="2K", task="8K")
MATCHES = b"the result matches the recorded one\n"


@pytest.fixture
def text(tp):
    draw = random.Random(1)
    data = lines(b"w%d %d" % (draw.randrange(300), draw.randrange(999)) for _ in range(2000))
    tp.write("in", data)
    return data


def tasks(tp):
    """The number, stage, kind and state of each task in the directory `kept`."""
    return [row.split()[:4] for row in tp("inspect", "kept").decode().splitlines()[1:]]


def replay_of(tp, wanted):
    number, stage = next(task[:2] for task in tasks(tp) if task[2] == wanted)
    return "stage", stage, "--replay", "kept", "--task", number


def snapshot(tp):
    return {path: path.read_bytes() for path in tp.directory.rglob("*") if path.is_file()}


def flip_last_byte(path):
    data = path.read_bytes()
    path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))


def alter_unnoticed(path):
    """Changes the first byte, but neither the size nor the time by which a change is known."""
    status = path.stat()
    path.write_bytes(b"x" + path.read_bytes()[1:])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("command, kinds", [
    ("sort --output-dir out --parts 3 in", "list cut sample map survey reduce audit"),
    ("sort -u --compress-scratch -o out.zst in.gz", "unpack map reduce"),
    ("sort -k2,2n", "map reduce"),
    ("count --by words --top 3 in", "nominate rank"),
    ("sort -m -o out sorted sorted", "merge"),
    ("validate --input in sorted", "check judge"),
    ("teragen --no-stats 100 out", "generate"),
])
def test_every_task_replays_to_the_same_result_and_changes_no_file(tp, text, command, kinds):
    tp.write("in.gz", gzip.compress(text))
    tp.write("sorted", gnu_sort(input=text))
    tp(*command.split(), *SMALL, "--keep", "kept", input=text)
    before = snapshot(tp)
    replayable = [task for task in tasks(tp) if task[1] != "porter"]
    assert set(kinds.split()) <= {task[2] for task in replayable}
    for number, stage, _, _ in replayable:
        assert tp("stage", stage, "--replay", "kept", "--task", number).endswith(MATCHES)
    assert snapshot(tp) == before


@pytest.fixture
def kept(tp, text):
    assert tp("sort", *SMALL, "--keep", "kept", "in") == gnu_sort(input=text)
    return tp.directory / "kept"


def test_a_replay_works_from_another_directory(tp, kept):
    _, stage, *_, number = replay_of(tp, "map")
    assert tp("stage", stage, "--replay", ".", "--task", number, cwd=kept).endswith(MATCHES)


def test_a_replay_on_altered_input_differs_and_shows_both_results(tp, kept):
    alter_unnoticed(tp.directory / "in")
    result = tp.run(*replay_of(tp, "map"))
    assert result.returncode == 1
    recorded, replayed = map(json.loads, re.split(rb"recorded: |replayed: ", result.stdout)[1:])
    assert recorded["weight"] == replayed["weight"] and recorded["buckets"] != replayed["buckets"]


def test_a_replay_names_an_input_that_has_visibly_changed(tp, kept):
    tp.write("in", b"other\n")
    assert re.search(r"\bin\b.*changed", tp.refuses(*replay_of(tp, "map")))


def test_a_damaged_block_is_named_by_replay_and_by_inspect(tp, kept):
    run = max(kept.glob("run-*"), key=lambda path: path.stat().st_size)
    flip_last_byte(run)
    assert run.name in tp.refuses(*replay_of(tp, "reduce"))
    result = tp.run("inspect", run)
    assert (result.returncode, result.stdout.count(b"DAMAGED")) == (2, 1)


def test_a_replay_of_the_wrong_task_says_what_is_there(tp, kept):
    replay = ["stage", "reducer", "--replay", "kept"]
    assert b"reduce" in tp(*replay) and b"mapper" not in tp(*replay)
    assert "for the splitter" in tp.refuses(*replay, "--task", 0)
    assert "has no task 9999" in tp.refuses(*replay, "--task", 9999)
    delivery = next(task[0] for task in tasks(tp) if task[1] == "porter")
    assert "cannot be done again" in tp.refuses(*replay, "--task", delivery)


@needs("gdb")
@unsanitized
def test_gdb_stops_inside_a_replayed_task(tp, kept):
    result = tp.finish(tp.spawn(["gdb", "-nx", "-batch", "-ex", "break reader_next", "-ex", "run",
                                 "-ex", "backtrace", "--args", PROGRAM, *replay_of(tp, "map")],
                                env={"DEBUGINFOD_URLS": ""}))
    if b"ptrace" in result.stderr:
        pytest.skip("processes may not be traced here")
    assert re.search(rb"#0 +reader_next.*work_perform", result.stdout, re.DOTALL)


@needs("valgrind")
@unsanitized
@pytest.mark.parametrize("kind", ["map", "reduce"])
def test_valgrind_finds_no_fault_in_a_replayed_task(tp, kept, kind):
    result = tp.finish(tp.spawn(["valgrind", "-q", "--leak-check=full", "--error-exitcode=9",
                                 PROGRAM, *replay_of(tp, kind)]))
    assert result.returncode == 0 and result.stdout.endswith(MATCHES), result.stderr.decode()


def hinted_command(result):
    assert result.returncode == 2
    return shlex.split(result.stderr.decode().splitlines()[-1].rpartition(": terapipe ")[2])


def test_a_task_that_fails_says_how_to_see_it_fail_alone(tp):
    tp.write("in", b"n\n1\nnone\n")
    result = tp.run("sort", "--format=csv", "--column=n:n", "--keep", "kept", "in")
    assert tp.refuses(*hinted_command(result)).encode() == result.stderr.splitlines(True)[0]


def test_a_task_that_keeps_dying_says_to_keep_the_job_and_replay(tp):
    def die(*options):
        for attempt in range(4):
            tp.write(f"faults/map-start.{attempt}.kill", b"")
        return tp.run("sort", "in", *options, env={"TERAPIPE_FAULTS": tp.directory / "faults"})

    tp.write("in", b"b\na\n")
    advice = hinted_command(die())
    assert hinted_command(die("--keep", "DIR")) == advice
    assert b"no result to compare with" in tp(*advice)


def test_keep_refuses_a_directory_that_exists(tp, kept):
    assert "kept" in tp.refuses("sort", "--keep", "kept", "in")


def test_inspect_shows_every_kind_of_kept_file(tp, text):
    output = tp("sort", *SMALL, "--keep", "kept", input=text)

    def shown(pattern):
        paths = sorted((tp.directory / "kept").glob(pattern), key=lambda p: (len(p.name), p.name))
        return [tp("inspect", "--full", path) for path in paths]

    assert b"".join(shown("spool-*")) == text
    assert b"".join(shown("piece-*")) == output
    blocks = [row.split() for run in shown("run-*") for row in run.splitlines()[1:]]
    assert sum(int(block[1]) for block in blocks) == text.count(b"\n")
    assert json.loads(*shown("task-0.*"))["type"] == "order"
    assert json.loads(*shown("receipt-0.*"))["status"]["state"] == "done"
    cuts = re.findall(rb"^bucket +\d+ is  (.*)", shown("job-*")[-1], re.MULTILINE)
    assert len(cuts) > 3 and cuts == sorted(cuts)


def test_inspect_shows_cut_points_as_harmless_text(tp):
    tp.write("in", b"a\n\x1b[2J\xff\n\x01\n\x02\n")
    tp("sort", "--output-dir", "out", "--parts", 2, "in")
    assert tp("inspect", "out").endswith(b"from  \\x1b[2J\\xff\n")
    assert "not a partition file" in tp.refuses("inspect", "in")


@pytest.mark.parametrize("stage, last_kind", [
    ("splitter", "cut"), ("sampler", "sample"), ("mapper", "map"), ("broker", "map"),
    ("reducer", "reduce"), ("validator", "audit")])
def test_stopping_after_a_stage_keeps_its_work_and_writes_no_output(tp, text, stage, last_kind):
    result = tp.run("sort", *SMALL, "--stop-after", stage, "--keep", "kept", "-o", "out", "in")
    assert result.returncode == 0 and f"stopped after the {stage}".encode() in result.stderr
    assert sorted(path.name for path in tp.directory.iterdir()) == ["in", "kept"]
    assert tasks(tp)[-1][2:] == [last_kind, "done"]


def test_stopping_after_the_reducer_does_not_cut_a_pipe_short(tp, text):
    assert tp.run("sort", *SMALL, "--stop-after", "reducer", "in").stdout == gnu_sort(input=text)


def test_explain_foresees_the_splits_and_does_nothing(tp, text):
    job = ["sort", *SMALL, "--mappers", 3, "-S", "100M", "-o", "out", "in"]
    plan = dict(row.split(":", 1) for row in tp(*job, "--explain").decode().splitlines())
    assert [path.name for path in tp.directory.iterdir()] == ["in"]
    assert "mapper x3" in plan["workers"] and "105 MB" in plan["memory"]
    assert "needed" in plan["scratch"]
    tp(*job, "--keep", "kept")
    assert abs(int(plan["splits"].split()[1]) - sum(task[2] == "map" for task in tasks(tp))) <= 1


def test_stats_name_sampled_splits_only_for_a_sampler_that_goes_by_them(tp, text):
    job = ["sort", *SMALL, "--stats", "--parts", 2, "in", "--output-dir"]
    assert re.search(rb"\nsampled +\d+ keys\n", tp.run(*job, "a").stderr)
    assert b"10 keys from 1 of 1 split\n" in tp.run(*job, "b", "--sampler", "split:10").stderr
