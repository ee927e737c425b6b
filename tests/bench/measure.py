"""Runs a command for its time or its memory, and fingerprints what it wrote."""

import hashlib
import mmap
import os
import shlex
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from inputs import files_in, remove

Command = Sequence[str]

READ_BYTES = 1 << 20
TOUCHED_BYTES = 3 << 29
SAMPLE_SECONDS = 0.005
# Quick commands are repeated until this much time has passed, and slow ones not beyond that much.
LEAST_SECONDS = 0.3
MOST_SECONDS = 20.0
COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}  # each is also the name of its program


class Failure(Exception):
    """A program failed, or wrote the wrong bytes."""


def command_of(template: str, **words: str | Path | Sequence[str | Path]) -> Command:
    """Fills in each {name} with quoted words. Only a pipeline pays for starting a shell."""
    line = template.format_map({
        name: shlex.join(map(str, [value] if isinstance(value, (str, Path)) else value))
        for name, value in words.items()})
    return ["bash", "-o", "pipefail", "-c", line] if "|" in template else shlex.split(line)


def run(command: Command) -> str:
    """Returns what the command printed."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, errors="replace")
    if done.returncode != 0:
        raise Failure(f"{shlex.join(command)}: exit status {done.returncode}:"
                      f" {done.stderr.strip()}")
    return done.stdout


def warm(path: Path) -> None:
    """Puts an input in the page cache, and leaves the disk nothing to write during the timing."""
    os.sync()
    buffer = bytearray(READ_BYTES)
    for name in files_in(path):
        with name.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass


def touch_free_memory() -> None:
    """A virtual machine may hand idle memory back, and then take seconds a GB to get it again."""
    with mmap.mmap(-1, TOUCHED_BYTES, flags=mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        memory[::mmap.PAGESIZE] = bytes(TOUCHED_BYTES // mmap.PAGESIZE)


def best_seconds(command: Command, output: Path, runs: int, give_up: float = MOST_SECONDS) -> float:
    """The best of some runs back to back, or of one if that takes over `give_up` seconds.

    The last run's output is left in place.
    """
    times: list[float] = []
    while len(times) < runs or sum(times) < LEAST_SECONDS:
        remove(output)  # replacing a file would make some programs sync it
        start = time.perf_counter()
        run(command)
        times.append(time.perf_counter() - start)
        if sum(times) > MOST_SECONDS or min(times) > max(give_up, LEAST_SECONDS):
            break
    return min(times)


def _read_process_file(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:  # the process has ended
        return ""


def _family_pss_bytes(pid: str) -> int:
    process = Path("/proc", pid)
    total = sum(int(line.split()[1]) * 1024
                for line in _read_process_file(process / "smaps_rollup").splitlines()
                if line.startswith("Pss:"))
    children = _read_process_file(process / "task" / pid / "children").split()
    return total + sum(map(_family_pss_bytes, children))


def peak_pss_bytes(command: Command, output: Path) -> int:
    """The most memory that the command and its descendants were seen to hold at one time.

    PSS counts a shared page once among its users. Sampling slows the command, so it is not timed.
    """
    remove(output)
    peak = 0
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, _family_pss_bytes(str(process.pid)))
            time.sleep(SAMPLE_SECONDS)
    if process.returncode != 0:
        raise Failure(f"{shlex.join(command)}: exit status {process.returncode}")
    return peak


def fingerprint(output: Path) -> str:
    """The SHA-256 of a file, decompressed if its name says so, or of a directory's parts."""
    if not output.exists():
        raise Failure(f"{output} was not written")
    reader = [COMPRESSIONS[output.suffix], "-dc"] if output.suffix in COMPRESSIONS else ["cat"]
    digest = hashlib.sha256()
    with subprocess.Popen([*reader, *files_in(output)], stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE) as process:
        assert process.stdout
        while chunk := os.read(process.stdout.fileno(), READ_BYTES):
            digest.update(chunk)
    if process.returncode != 0:
        raise Failure(f"{reader[0]} cannot read {output}")
    return digest.hexdigest()
