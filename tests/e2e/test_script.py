"""launch/run-pipeline.sh: each stage as its own command, restarted and stopped by a script."""

import random
import signal
import subprocess
import time

import pytest

from harness import PATIENCE_S, ROOT, gnu_sort, lines, tune

SCRIPT = ROOT / "launch/run-pipeline.sh"
STAGES = ["splitter", "sampler", "mapper", "broker", "reducer", "validator"]
DATA = lines(b"%d" % number for number in random.Random(1).choices(range(10**9), k=5000))
SMALL = tune(split="8K", bucket="8K", task="8K")


def run(tp, *arguments, input=None, **env):
    return tp.finish(tp.spawn([SCRIPT, *arguments], env=env), input)


def survivors(script):
    """The names of the live processes that the script started, which share its session."""
    listing = subprocess.run(["ps", "-o", "state=,comm=", "--sid", str(script.pid)],
                             stdout=subprocess.PIPE, text=True).stdout
    return [line.split()[1] for line in listing.splitlines() if not line.startswith("Z")]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_it_sorts_a_pipe_and_leaves_no_process(tp):
    script = tp.spawn([SCRIPT, "sort", "-n", "-t", " ", *SMALL])
    result = tp.finish(script, DATA)
    assert (result.returncode, result.stderr) == (0, b"")
    assert result.stdout == gnu_sort("-n", input=DATA)
    assert set(survivors(script)) == set()


def test_it_runs_the_tera_commands(tp):
    for command in ["teragen 2000 rows", "terasort rows sorted", "teravalidate sorted report"]:
        assert run(tp, *command.split()).returncode == 0
    rows = b"".join(tp.parts("rows"))
    records = sorted(rows[start:start + 100] for start in range(0, 200_000, 100))
    assert b"".join(tp.parts("sorted")) == b"".join(records)


@pytest.mark.parametrize("arguments, status", [("sort -c", 1), ("sort absent", 2), ("--bad", 2)])
def test_its_exit_status_is_the_jobs(tp, arguments, status):
    tp.write("input", b"b\na\n")
    assert run(tp, *arguments.split(), "input").returncode == status


def test_variables_set_each_stages_count_and_command(tp):
    counts = dict(zip(STAGES, [2, 1, 3, 2, 4, 1]))
    env = {f"{stage.upper()}S": count for stage, count in counts.items()}
    for stage in STAGES:
        env[stage.upper()] = f'echo {stage} >>started; exec "$TERAPIPE" stage {stage}'
    script = tp.spawn([SCRIPT, "sort", *SMALL], env=env)
    wait_until(lambda: sum(name.startswith("tp-") for name in survivors(script)) >= 13)
    assert tp.finish(script, DATA).stdout == gnu_sort(input=DATA)
    started = tp.read("started").decode().split()
    assert {stage: started.count(stage) for stage in STAGES} == counts


def test_a_count_must_be_a_number(tp):
    result = run(tp, "sort", MAPPERS="many")
    assert result.returncode == 2 and b"MAPPERS must be a number" in result.stderr


@pytest.mark.parametrize("stage, point", [("mapper", "map-finish"), ("reducer", "reduce-finish"),
                                          ("broker", "broker-before-reply")])
def test_a_stage_that_dies_is_restarted(tp, stage, point):
    tp.write(f"{point}.once.kill", b"")
    result = run(tp, "sort", "--lease", 2, *SMALL, input=DATA,
                 MAPPERS=1, REDUCERS=1, TERAPIPE_FAULTS=tp.directory)
    assert (result.returncode, result.stdout) == (0, gnu_sort(input=DATA))
    assert f"stage {stage}\n".encode() in result.stderr


def test_the_job_names_a_stage_that_never_starts(tp):
    result = run(tp, "sort", "--wait", 2, input=DATA, REDUCER="false", REDUCERS=1)
    assert result.returncode == 2 and b"reducer" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_everything(tp, number):
    script = tp.spawn([SCRIPT, "sort", "-o", "sorted"])
    wait_until(lambda: {f"tp-{stage}" for stage in STAGES} <= set(survivors(script)))
    script.send_signal(number)
    assert script.wait(PATIENCE_S) == -number
    assert survivors(script) == []
    assert list(tp.directory.iterdir()) == []
