"""What the tests of faults share: data, fault points, a job's log, and its processes."""

import contextlib
import json
import os
import random
import signal
import tempfile
import time
from pathlib import Path

from harness import PATIENCE_S, lines, tune

# With these, DATA makes a dozen tasks of each kind.
SMALL = [*tune(split="8K", bucket="4K", run="8K", sort="16K", table="8K", task="4K"),
         "--parallel=2"]
ALONE = ["--mappers=1", "--reducers=1"]

_random = random.Random(5)
DATA = lines(b"k%d %d" % (_random.randrange(900), _random.randrange(10 ** 6)) for _ in range(8000))
SORTED = lines(sorted(DATA.splitlines()))


def eventually(find):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := find()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return found


def states(process):
    """The state letter of each living process in the session that a started command leads."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, ValueError):
            state, _, _, session = path.read_text().rpartition(")")[2].split()[:4]
            if int(session) == process.pid and state != "Z":
                found[int(path.parent.name)] = state
    return found


def flip(path, offset=0):
    with open(path, "r+b") as file:
        byte = os.pread(file.fileno(), 1, offset)
        os.pwrite(file.fileno(), bytes([byte[0] ^ 1]), offset)


DAMAGES = {"flipped": flip, "truncated": lambda path: os.truncate(path, 10), "deleted": os.unlink}


class Sabotaged:
    """A running job with faults such as "map-start.kill" armed, in that order."""

    def __init__(self, tp, faults, *arguments, **options):
        self.tp = tp
        self.armed = Path(tempfile.mkdtemp(dir=tp.scratch.parent))
        self.log = self.armed.with_suffix(".json")
        for number, fault in enumerate(faults):
            (self.armed / fault.replace(".", f".{number:03}.")).touch()
        self.process = tp.start(*arguments, f"--log-json={self.log}",
                                env={"TERAPIPE_FAULTS": self.armed}, **options)

    def await_stop(self):
        """The process that has stopped at its fault point."""
        return eventually(lambda: [pid for pid, state in states(self.process).items()
                                   if state == "T"])[0]

    @contextlib.contextmanager
    def frozen(self):
        """Holds the whole job still, as Ctrl-Z does, once it has reached a `stop`."""
        self.await_stop()
        os.killpg(self.process.pid, signal.SIGSTOP)
        eventually(lambda: set(states(self.process).values()) == {"T"})
        yield
        os.killpg(self.process.pid, signal.SIGCONT)

    def scratch_files(self, pattern):
        return sorted(self.tp.scratch.glob(f"*/{pattern}"))

    def events(self, kind):
        whole_lines = self.log.read_text().split("\n")[:-1] if self.log.exists() else []
        return [event for event in map(json.loads, whole_lines) if event["kind"] == kind]

    def finish(self, input=None):
        result = self.tp.finish(self.process, input)
        assert list(self.armed.iterdir()) == [], "a fault point was not reached"
        assert states(self.process) == {}
        assert list(self.tp.directory.glob(".terapipe*")) == []
        return result

    def output(self, input=None):
        result = self.finish(input)
        assert (result.returncode, result.stderr) == (0, b"")
        return result.stdout

    def complaint(self, input=None):
        result = self.finish(input)
        assert result.returncode == 2
        assert not (self.tp.directory / "out").exists()
        return result.stderr.decode()
