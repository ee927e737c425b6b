"""Progress, logs, statistics and pictures of a job, and top and tap from outside it."""

import contextlib
import fcntl
import html.parser
import json
import os
import pty
import random
import re
import select
import signal
import socket
import struct
import subprocess
import termios
import time
from pathlib import Path

import msgpack
import pytest
import zmq

PROGRAM = os.path.abspath(os.environ.get("TERAPIPE", Path(__file__).parents[2] / "build/terapipe"))
PATIENCE_S = 30
ROWS = 20000


def run(*arguments, **options):
    return subprocess.run([PROGRAM, *map(str, arguments)], stdin=subprocess.DEVNULL, text=True,
                          capture_output=True, timeout=PATIENCE_S, **options)


def succeed(*arguments, **options):
    result = run(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result


@pytest.fixture
def start():
    """Starts the program with pipes on all sides. A sort then runs until its stdin is closed."""
    with contextlib.ExitStack() as stack:
        def start_one(*arguments, **options):
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            process = stack.enter_context(subprocess.Popen(
                [PROGRAM, *map(str, arguments)], bufsize=0, env={**os.environ, "TERM": "xterm"},
                **{**pipes, **options}))
            stack.callback(process.kill)
            return process
        yield start_one


@pytest.fixture
def terminal():
    """A terminal of 60 columns: the end to read, and the end to give a program."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 60, 0, 0))
    yield ours, theirs
    os.close(ours)
    os.close(theirs)


@pytest.fixture
def numbers(tmp_path):
    values = list(range(ROWS))
    random.Random(1).shuffle(values)
    path = tmp_path / "numbers"
    path.write_text("".join(f"{value:09}\n" for value in values))
    return path


def read_until(fd, pattern):
    seen = b""
    deadline = time.monotonic() + PATIENCE_S
    while not re.search(pattern, seen, re.DOTALL):
        assert select.select([fd], [], [], max(deadline - time.monotonic(), 0))[0], seen
        more = os.read(fd, 65536)
        assert more, seen
        seen += more
    return seen


def finish(process, given=None):
    out, err = process.communicate(given, timeout=PATIENCE_S)
    assert process.returncode == 0, err
    return out, err


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


def test_progress_fits_a_terminal_and_leaves_it_clean(start, terminal, tmp_path):
    job = start("sort", "-o", tmp_path / "out", stderr=terminal[1])
    shown = read_until(terminal[0], rb"elapsed\x1b\[K")
    finish(job, b"b\na\n")
    shown += read_until(terminal[0], rb"\r\x1b\[K$")
    assert b"\n" not in shown
    assert max(map(len, shown.replace(b"\x1b[K", b"").split(b"\r"))) < 60


def test_progress_is_erased_before_output_reaches_the_same_terminal(start, terminal):
    job = start("sort", stdout=terminal[1], stderr=terminal[1])
    read_until(terminal[0], rb"elapsed")
    finish(job, b"b\na\n")
    assert read_until(terminal[0], rb"b\r\n").endswith(b"\r\x1b[Ka\r\nb\r\n")


def test_progress_is_silent_off_a_terminal_unless_asked_for(start):
    silent, asked = start("sort"), start("sort", "--progress")
    assert b"\x1b" not in read_until(asked.stderr.fileno(), rb"elapsed\n")
    assert finish(silent, b"b\na\n") == (b"a\nb\n", b"")
    assert finish(asked, b"b\na\n")[0] == b"a\nb\n"


def test_both_logs_tell_of_every_task(numbers, tmp_path):
    log = tmp_path / "log"
    lines = succeed("sort", "-v", "--log-json", log, numbers).stderr.splitlines()
    events = [json.loads(line) for line in log.read_text().splitlines()]
    assert len(lines) == len(events)
    assert events[-1]["kind"] == "ended"
    assert [e["time_us"] for e in events] == sorted(e["time_us"] for e in events)

    def attempts(kind):
        return {(e["role"], e["task_kind"], e["task"], e["attempt"])
                for e in events if e["kind"] == kind}
    assert attempts("started") == attempts("done")
    assert {"splitter", "mapper", "reducer"} <= {role for role, *_ in attempts("done")}
    for role, kind, task, attempt in attempts("done"):
        assert any(re.search(f"{role} +done {kind} task {task} attempt {attempt}", line)
                   for line in lines)


def test_stats_give_each_step_and_each_part(numbers, tmp_path):
    out = tmp_path / "out"
    stats = succeed("sort", "--stats", "--parts", 3, "--output-dir", out, numbers).stderr
    for step in ["splits", "scheduling", "sampling", "cuts", "map", "reduce"]:
        assert re.search(rf"^{step} +\d+\.\d+ s", stats, re.MULTILINE)
    parts = re.findall(r"^(part-\S+) +(\d+) +([\d.]+)%", stats, re.MULTILINE)
    assert len(parts) == 3
    for name, rows, share in parts:
        assert int(rows) == (out / name).read_text().count("\n")
        assert float(share) == pytest.approx(100 * int(rows) / ROWS, abs=0.01)
    assert re.search(r"^retries +0$", stats, re.MULTILINE)


def test_teragen_prints_the_checksum_that_teravalidate_finds(tmp_path):
    stats = succeed("teragen", 1000, "in", cwd=tmp_path).stderr
    succeed("terasort", "in", "out", cwd=tmp_path)
    succeed("teravalidate", "out", "verdict", cwd=tmp_path)
    checksum = (tmp_path / "verdict/part-r-00000").read_text().split()[1]
    assert f"{checksum} (CHECKSUM={int(checksum, 16)})" in stats


def test_the_report_stands_alone_and_shows_markup_as_text(tmp_path):
    key = "<script>alert(1)</script>"
    source = tmp_path / "<img src=x>"
    source.write_text(f"{key}\n" * 5000 + "other\n")
    succeed("count", "--report", tmp_path / "report.html", source)
    page = Page(tmp_path / "report.html")
    assert "svg" in page.tags
    assert not page.tags & {"script", "img", "link"}
    assert not page.attributes & {"src", "href"}
    assert key in page.text and source.name in page.text


def test_a_failed_job_has_a_report_that_says_why(tmp_path):
    result = run("sort", "--report", tmp_path / "report.html", tmp_path / "absent")
    assert result.returncode == 2
    assert "No such file" in Page(tmp_path / "report.html").text


def test_the_trace_has_each_task_under_its_process(numbers, tmp_path):
    succeed("sort", "--trace", tmp_path / "trace", numbers)
    events = json.loads((tmp_path / "trace").read_text())["traceEvents"]
    names = {e["pid"]: e["args"]["name"] for e in events if e["ph"] == "M"}
    maps = [e for e in events if e.get("cat") == "task" and e["name"] == "map"]
    assert sum(e["args"]["bytes"] for e in maps) == numbers.stat().st_size
    assert all(names[e["pid"]].startswith("mapper") for e in maps)


@pytest.mark.parametrize("option", ["--log-json", "--report", "--trace"])
def test_a_file_that_cannot_be_made_stops_the_job_at_once(option, numbers, tmp_path):
    result = run("sort", option, tmp_path / "absent/file", numbers)
    assert (result.returncode, result.stdout) == (2, "")
    assert "absent/file" in result.stderr


def test_top_shows_each_stage_and_blames_a_slow_input(start):
    job = start("sort")
    table = succeed("top", "--once", job.pid).stdout
    assert table.count("STAGE") == 1
    assert "bottleneck: the input" in table
    for stage in ["splitter", "mapper", "broker", "reducer", "validator"]:
        assert re.search(rf"^  {stage} +\d+", table, re.MULTILINE)
    assert finish(job, b"b\na\n")[0] == b"a\nb\n"


def test_top_goes_on_until_the_job_ends(start, terminal):
    job = start("sort")
    piped = start("top", job.pid)
    drawn = start("top", job.pid, stdout=terminal[1])
    assert b"\x1b" not in read_until(piped.stdout.fileno(), rb"STAGE.*STAGE")
    read_until(terminal[0], rb"\x1b\[H.*STAGE.*\x1b\[H")
    finish(job, b"a\n")
    assert finish(piped)[0].endswith(b"the job has ended\n")
    read_until(terminal[0], rb"the job has ended")
    finish(drawn)


def test_top_lists_several_jobs_and_asks_which(start):
    jobs = [start("sort"), start("sort")]
    for job in jobs:
        succeed("top", "--once", job.pid)
    result = run("top")
    assert result.returncode == 2 and "which one" in result.stderr
    for job in jobs:
        assert re.search(rf"\b{job.pid}  .*sort", result.stderr)
        finish(job)


def test_top_refuses_a_process_that_is_no_job():
    result = run("top", os.getpid())
    assert result.returncode == 2 and "not a running job" in result.stderr


def test_top_gives_up_on_a_job_that_falls_silent(start):
    job = start("sort")
    top = start("top", job.pid)
    read_until(top.stdout.fileno(), rb"STAGE")
    job.send_signal(signal.SIGSTOP)
    assert top.wait(PATIENCE_S) == 2
    assert b"nothing more has come" in top.stderr.read()
    job.send_signal(signal.SIGCONT)
    assert finish(job, b"b\na\n")[0] == b"a\nb\n"


def test_tap_decodes_one_stages_messages(start):
    job = start("sort")
    tap = start("tap", "mapper", "--pid", job.pid)
    lines = read_until(tap.stdout.fileno(), rb"-> status")
    finish(job, b"b\na\n")
    lines += finish(tap)[0]

    seen = set()
    for line in lines.decode().splitlines():
        _, stage, _, direction, kind, body = line.split(None, 5)
        assert stage in ("mapper", "all")
        assert json.loads(body)["type"] == kind
        seen.add((direction, kind))
    assert {("->", "status"), ("<-", "order")} <= seen


@pytest.mark.parametrize("tool", ["top", "tap"])
def test_a_watcher_names_a_foreign_version(tool, start, tmp_path):
    endpoint = f"ipc://{tmp_path}/job"
    with zmq.Context() as context, context.socket(zmq.XPUB) as hub:
        hub.rcvtimeo = PATIENCE_S * 1000
        hub.bind(f"{endpoint}.pub")
        watcher = start(tool, "--join", endpoint)
        hub.send_multipart([hub.recv()[1:], msgpack.packb({"version": 99})])
        assert watcher.wait(PATIENCE_S) == 2
    assert b"version 99" in watcher.stderr.read()


def free_port_pair():
    while True:
        with socket.socket() as first, socket.socket() as second, contextlib.suppress(OSError):
            first.bind(("127.0.0.1", 0))
            second.bind(("127.0.0.1", first.getsockname()[1] + 1))
            return first.getsockname()[1]


def test_top_over_tcp_needs_the_jobs_key(start, numbers, tmp_path):
    right, wrong = tmp_path / "right", tmp_path / "wrong"
    succeed("keygen", right)
    succeed("keygen", wrong)
    endpoint = f"tcp://127.0.0.1:{free_port_pair()}"
    job = start("sort", "--listen", endpoint, "--key-file", right, numbers)
    assert "STAGE" in succeed("top", "--once", "--join", endpoint, "--key-file", right).stdout
    result = run("top", "--once", "--join", endpoint, "--key-file", wrong)
    assert result.returncode == 2 and "refused this key" in result.stderr
    job.terminate()
    job.wait(PATIENCE_S)
