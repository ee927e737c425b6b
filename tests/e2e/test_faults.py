"""A stage that dies, stops or dawdles changes nothing in the output."""

import gzip
import os
import shutil
import signal
import sys

import pytest

from harness import PROGRAM, ROOT
from sabotage import ALONE, DATA, SMALL, SORTED, Sabotaged, eventually


def around(*kinds):
    return [f"{kind}-{moment}" for kind in kinds for moment in ("start", "finish")]


SHUFFLE = [*around("cut", "sample", "map", "audit"), "spiller-after-run", "broker-before-reply"]
REDUCE = [*around("reduce"), "writer-after-write"]
MERGE = [*around("merge"), "writer-after-write"]

JOBS = {
    "sort -o out data": around("list") + SHUFFLE + REDUCE,
    "sort --output-dir out --parts 3 data": SHUFFLE + REDUCE,
    "sort": SHUFFLE + REDUCE,
    "sort -s -k1,1 -o out data": SHUFFLE + REDUCE,
    "sort -u -k1,1": SHUFFLE + REDUCE,
    "sort -u -k1,1 --output-dir out --parts 3 data": SHUFFLE + around("survey") + REDUCE,
    "sort data.gz": around("unpack") + SHUFFLE + REDUCE,
    "count --by words -o out data": SHUFFLE + REDUCE,
    "count --by words --top 5": SHUFFLE + around("nominate", "rank"),
    "sort -m -o out sorted sorted": MERGE,
    "sort -m -u sorted sorted.gz": around("unpack") + MERGE,
    "teragen --no-stats -D mapreduce.job.maps=2 1000 out": [*around("generate"),
                                                            "writer-after-write"],
    "validate --input data sorted": around("list", "cut", "check", "judge"),
}


@pytest.fixture(autouse=True)
def inputs(tp):
    for name, content in {"data": DATA, "sorted": SORTED}.items():
        tp.write(name, content)
        tp.write(f"{name}.gz", gzip.compress(content))


def take_result(tp, printed):
    out = tp.directory / "out"
    if out.is_dir():
        files = {path.name: path.read_bytes() for path in out.iterdir()}
        shutil.rmtree(out)
        return files
    written = out.read_bytes() if out.exists() else None
    out.unlink(missing_ok=True)
    return printed, written


@pytest.mark.parametrize("command", JOBS)
def test_a_killed_stage_costs_only_its_unfinished_task(tp, command):
    words = [*command.split(), *SMALL]
    expected = take_result(tp, tp(*words, input=DATA))
    for point in JOBS[command]:
        job = Sabotaged(tp, [f"{point}.kill"], *words)
        assert take_result(tp, job.output(DATA)) == expected, point
        assert len(job.events("lost")) == 1, point
        assert len(job.events("failed")) <= 1 and not job.events("reopened"), point
        done_us = {event["task"]: event["time_us"] for event in job.events("done")}
        assert all(event["time_us"] <= done_us[event["task"]] for event in job.events("started"))


def test_a_mapper_killed_late_in_a_large_shuffle_loses_and_doubles_nothing(tp):
    numbers = b"".join(b"%d\n" % number for number in range(1, 1000001))
    faults = ["spiller-after-run.pass"] * 2 + ["spiller-after-run.kill"]
    job = Sabotaged(tp, faults, "sort", "-n", "--tune=run=256K", tp.write("numbers", numbers))
    assert job.output() == numbers


def test_a_task_survives_three_deaths_and_is_named_at_the_fourth(tp):
    words = ["sort", *SMALL, *ALONE, "data"]
    assert Sabotaged(tp, ["map-start.kill"] * 3, *words).output() == SORTED
    job = Sabotaged(tp, ["map-start.kill"] * 4, *words, "-o", "out")
    complaint = job.complaint()
    assert f"map task {job.events('failed')[0]['task']} on " in complaint
    assert "data failed 4 times" in complaint and "SIGKILL" in complaint


@pytest.mark.parametrize("point", ["map-start", "spiller-after-run", "writer-after-write"])
def test_a_stopped_workers_task_goes_to_another_and_its_return_is_harmless(tp, point):
    job = Sabotaged(tp, [f"{point}.stop", "audit-start.stop"], "sort", *SMALL, "-o", "out", "data")
    sleeper = job.await_stop()
    eventually(lambda: not list(job.armed.iterdir()))
    os.kill(sleeper, signal.SIGCONT)
    eventually(lambda: any(event["pid"] == sleeper for kind in ("discarded", "failed")
                           for event in job.events(kind)))
    os.killpg(job.process.pid, signal.SIGCONT)
    job.output()
    assert tp.read("out") == SORTED
    assert any(event["attempt"] == 2 for event in job.events("done"))


def test_a_slow_workers_task_goes_to_another(tp):
    job = Sabotaged(tp, ["reduce-start.slow"], "sort", *SMALL, "data")
    assert job.output() == SORTED
    assert any(event["attempt"] == 2 for event in job.events("started"))


def test_a_stopped_stage_with_no_peer_is_replaced(tp):
    assert Sabotaged(tp, ["broker-before-reply.stop"], "sort", *SMALL, "data").output() == SORTED


def test_random_kills_change_nothing(tp):
    soak = tp.finish(tp.spawn([sys.executable, "-B", ROOT / "tests/soak/kills.py",
                               "--terapipe", PROGRAM, "--kills", 25]))
    assert (soak.returncode, soak.stderr) == (0, b"")
