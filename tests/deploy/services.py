"""What the Compose and Slurm tests share: daemons in namespaces of their own, and test data."""

import contextlib
import os
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TERAPIPE", ROOT / "build/terapipe")).resolve()
PATIENCE_S = 120


def run(*words: object, timeout: int = PATIENCE_S, **options: Any) -> str:
    """The output of a command that must succeed."""
    result = subprocess.run(list(map(str, words)), stdin=subprocess.DEVNULL, capture_output=True,
                            text=True, timeout=timeout, **options)
    assert result.returncode == 0, f"{result.args}\n{result.stdout}{result.stderr}"
    return str(result.stdout)


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.1)


@contextlib.contextmanager
def machine(script: str, directory: Path, name: str) -> Iterator[int]:
    """Runs a script as the first process of a machine with its own name and /run, and no network.

    Yields that process's id. Whatever it starts ends with it, and its output goes to NAME.log.
    """
    setup = f"hostname {name}; mount -t tmpfs -o mode=755 run /run; ip link set lo up"
    with open(directory / f"{name}.log", "wb") as log:
        outer = subprocess.Popen(
            ["unshare", "--net", "--mount", "--uts", "--pid", "--mount-proc", "--kill-child",
             "bash", "-ec", f"{setup}\n{script}"],
            cwd=directory, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    children = Path(f"/proc/{outer.pid}/task/{outer.pid}/children")
    try:
        wait_until(children.read_text, f"{name} starts")
        yield int(children.read_text())
    finally:
        outer.kill()
        outer.wait()


def write_lines(path: Path, count: int) -> bytes:
    """Fills a file with random lines, and returns them in order."""
    draw = random.Random(count)
    lines = [draw.randbytes(draw.randrange(40)).hex().encode() + b"\n" for _ in range(count)]
    path.write_bytes(b"".join(lines))
    return b"".join(sorted(lines))


def joined_parts(directory: Path) -> bytes:
    return b"".join(part.read_bytes() for part in sorted(directory.glob("part-*")))
