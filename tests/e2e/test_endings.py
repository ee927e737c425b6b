"""However a job ends, it leaves no process and no file, and harms nothing that was there."""

import os
import signal
import time
from pathlib import Path

import pytest

from sabotage import ALONE, DATA, SMALL, SORTED, Sabotaged, eventually, states

# Longer than it takes for a silent worker to be thought stalled.
PAUSE_S = 2

# Far more than a pipe holds.
COPIES = 40


@pytest.fixture(autouse=True)
def inputs(tp):
    tp.write("data", DATA)


def homes(job):
    return list(Path("/tmp").glob(f"terapipe-*-{job.process.pid}-*"))


def halted_at(tp, point, *words):
    job = Sabotaged(tp, [f"{point}.stop"], "sort", *SMALL, *ALONE, *words)
    job.await_stop()
    return job


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("point", ["sample-start", "map-finish", "reduce-finish", "audit-finish"])
def test_a_signal_ends_the_job_silently_and_spares_the_old_output(tp, number, point):
    tp.write("out", b"old\n")
    job = halted_at(tp, point, "-o", "out", "data")
    os.killpg(job.process.pid, number)
    result = job.finish()
    assert (result.returncode, result.stderr) == (-number, b"")
    assert tp.read("out") == b"old\n" and not homes(job)


def test_a_signal_ends_a_job_that_waits_for_input(tp):
    job = Sabotaged(tp, ["feed-start.pass"], "sort", "-o", "out")
    eventually(lambda: not list(job.armed.iterdir()))
    job.process.send_signal(signal.SIGINT)
    assert job.process.wait(60) == -signal.SIGINT
    assert job.finish().stderr == b""


def test_a_signal_ends_a_job_whose_reader_is_stuck(tp):
    job = Sabotaged(tp, [], "sort", *["data"] * COPIES)
    job.process.stdout.read(1)
    job.process.terminate()
    assert job.process.wait(60) == -signal.SIGTERM
    assert job.finish().stderr == b""


def test_a_closed_pipe_ends_the_job_silently(tp):
    job = Sabotaged(tp, [], "sort", *["data"] * COPIES)
    assert job.process.stdout.readline() == SORTED.splitlines(True)[0]
    job.process.stdout.close()
    result = job.finish()
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, b"")
    assert not homes(job)


@pytest.mark.parametrize("output", ["-o", "--output-dir"])
@pytest.mark.parametrize("point", ["map-finish", "reduce-finish", "publish-before-rename"])
def test_the_next_run_clears_up_after_a_killed_command(tp, point, output):
    job = halted_at(tp, point, output, "out", "data")
    job.process.kill()
    job.process.wait()
    eventually(lambda: not states(job.process))
    assert list(tp.scratch.iterdir()) and not (tp.directory / "out").exists()
    tp("sort", input=b"")
    eventually(lambda: not homes(job))  # another test's job may be the one that sweeps it
    assert os.listdir(tp.directory) == ["data"]


def test_a_failed_job_spares_the_input_that_it_was_to_replace(tp):
    job = Sabotaged(tp, ["audit-start.kill"] * 4, "sort", *SMALL, "-o", "data", "data")
    assert job.finish().returncode == 2
    assert tp.read("data") == DATA


def test_a_failed_job_takes_back_what_it_wrote_to_a_redirected_file(tp):
    with open(tp.directory / "printed", "wb") as printed:
        job = Sabotaged(tp, ["audit-start.kill"] * 4, "sort", *SMALL, "data", stdout=printed)
    assert job.finish().returncode == 2
    assert tp.read("printed") == b""


def test_an_output_is_replaced_even_by_nothing_or_by_itself(tp):
    tp.write("out", b"old\n")
    tp("sort", "-o", "out", input=b"")
    tp("sort", "-o", "data", "data")
    assert (tp.read("out"), tp.read("data")) == (b"", SORTED)


def test_a_suspended_job_resumes_with_no_loss(tp):
    job = Sabotaged(tp, ["map-finish.stop"], "sort", *SMALL, *ALONE, "data")
    with job.frozen():
        time.sleep(2.5 * PAUSE_S)
    assert job.output() == SORTED
    assert not job.events("lost") and not job.events("failed")


def test_a_reader_that_pauses_gets_every_line(tp):
    job = Sabotaged(tp, [], "sort", "--tune=credit=1", "--tune=task=64K", *["data"] * COPIES)
    time.sleep(PAUSE_S)
    assert job.output() == b"".join(line * COPIES for line in SORTED.splitlines(True))
    assert not job.events("failed")


def test_jobs_side_by_side_do_not_meet(tp):
    waiting = Sabotaged(tp, ["reduce-start.stop"], "sort", *SMALL, *ALONE, "-o", "out", "data")
    with waiting.frozen():
        others = [tp.start("sort", *SMALL, "data", tp.write(f"{n}", b"~%d\n" % n))
                  for n in range(6)]
        for number, other in enumerate(others):
            assert tp.finish(other).stdout == SORTED + b"~%d\n" % number
    waiting.output()
    assert tp.read("out") == SORTED and not waiting.events("reopened")


def test_scratch_and_sockets_are_private_whatever_the_umask(tp):
    job = Sabotaged(tp, ["reduce-start.stop"], "sort", *SMALL, *ALONE, "data", umask=0)
    with job.frozen():
        (home,), (scratch,) = homes(job), tp.scratch.iterdir()
        assert any(path.is_socket() for path in home.iterdir())
        assert all(path.stat().st_mode & 0o077 == 0 for path in [home, scratch, *scratch.iterdir()])
    assert job.output() == SORTED


def test_a_report_that_cannot_be_written_does_not_fail_a_finished_job(tp):
    result = tp.run("sort", "-o", "out", "data", "--report", "/dev/full")
    assert (result.returncode, tp.read("out")) == (0, SORTED)
    assert b"No space left" in result.stderr


def test_a_merge_of_an_idle_pipe_makes_no_tasks(tp):
    job = Sabotaged(tp, [], "sort", "-m")
    eventually(lambda: [event for event in job.events("done") if event["role"] == "reducer"])
    before = len(job.events("started"))
    time.sleep(PAUSE_S / 2)
    assert len(job.events("started")) <= before + 2
    assert job.output(b"line\n") == b"line\n"
