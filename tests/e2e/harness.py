"""What the end-to-end tests share: the program under test, GNU sort, and the golden files.

TERAPIPE names the program, and TERAPIPE_SANITIZED says that it was built with the sanitizers.
"""

import contextlib
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TERAPIPE", ROOT / "build/terapipe")).resolve()
SANITIZED = bool(os.environ.get("TERAPIPE_SANITIZED"))
PATIENCE_S = 60

SANITIZER_REPORT = re.compile(rb"Sanitizer|runtime error:")

unsanitized = pytest.mark.skipif(SANITIZED, reason="the sanitizers' own memory would count")


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is not installed")


def tune(**settings):
    return [f"--tune={name}={value}" for name, value in settings.items()]


# With these, a few kilobytes make many splits and buckets, spill, and outgrow a sort buffer.
TINY = tune(split="1K", bucket="2K", run="4K", sort="8K", table="2K", task="1K")


def golden(name):
    """A file written by the real Hadoop or gensort. Skips the test on a machine without it."""
    path = ROOT.parent / "shared/reference/golden" / name
    if not path.exists():
        pytest.skip(f"needs ../shared/reference/golden/{name}")
    return path


def tool(*words, input=b"", cwd=None):
    """The output of another program, in the C locale."""
    return subprocess.run(list(map(str, words)), input=input, cwd=cwd, stdout=subprocess.PIPE,
                          check=True, timeout=PATIENCE_S, env={**os.environ, "LC_ALL": "C"}).stdout


def gnu_sort(*arguments, input=b"", cwd=None):
    return tool("sort", *arguments, input=input, cwd=cwd)


def lines(records, end=b"\n"):
    return b"".join(record + end for record in records)


def parts(directory):
    """The contents of a directory's part files, in order."""
    return [path.read_bytes() for path in sorted(Path(directory).glob("part-*"))]


class Terapipe:
    """Runs the program in `directory`, with `scratch` as its default scratch directory.

    Arguments may be paths or numbers. Input and output are bytes. `env` adds to the environment,
    and other keywords go to Popen.
    """

    def __init__(self, directory, scratch):
        self.directory = directory
        self.scratch = scratch
        self.started = []

    def write(self, name, data):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    def read(self, name):
        return (self.directory / name).read_bytes()

    def parts(self, name):
        return parts(self.directory / name)

    def spawn(self, words, env=None, **options):
        """Starts any command, in a process group of its own that ends with the test."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        settings = {"TMPDIR": self.scratch, "TERAPIPE": PROGRAM, **(env or {})}
        process = subprocess.Popen(
            list(map(str, words)), start_new_session=True,
            env={**os.environ, **{name: str(value) for name, value in settings.items()}},
            **{"cwd": self.directory, **pipes, **options})
        self.started.append(process)
        return process

    def start(self, *arguments, **options):
        """Starts the program with pipes on all sides."""
        return self.spawn([PROGRAM, *arguments], **options)

    def finish(self, process, input=None, timeout=PATIENCE_S):
        stdout, stderr = process.communicate(input, timeout=timeout)
        assert not SANITIZER_REPORT.search(stderr or b""), stderr.decode(errors="replace")
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def run(self, *arguments, input=None, timeout=PATIENCE_S, **options):
        return self.finish(self.start(*arguments, **options), input, timeout)

    def __call__(self, *arguments, **options):
        """The output of a run that must succeed and say nothing."""
        result = self.run(*arguments, **options)
        assert (result.returncode, result.stderr) == (0, b""), result.args
        return result.stdout

    def refuses(self, *arguments, **options):
        """The message of a run that must exit with 2, say one line, and leave no new file."""
        before = set(self.directory.rglob("*"))
        result = self.run(*arguments, **options)
        assert (result.returncode, result.stderr.count(b"\n")) == (2, 1), result.stderr
        assert not result.stdout
        assert set(self.directory.rglob("*")) == before
        return result.stderr.decode(errors="replace")

    def shell(self, script, input=None, timeout=PATIENCE_S, **options):
        """Runs a bash script, in which `terapipe` is the program under test."""
        preamble = 'terapipe() { "$TERAPIPE" "$@"; }; '
        return self.finish(self.spawn(["bash", "-c", preamble + script], **options), input, timeout)

    def end_all(self):
        for process in self.started:
            with process, contextlib.suppress(ProcessLookupError):
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
