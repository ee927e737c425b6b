"""Measures memory, time and scratch on hostile data, and fails if any is over its limit."""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hostile import MIB, SHAPES, random_lines, write_shape
from inputs import remove
from measure import Command, best_seconds, command_of, peak_pss_bytes, run

MOST_SLOWDOWN = 3.0
MOST_SCRATCH = 1.2
SMALL_FILES = 5000

JOBS = {
    "sort": "{tp} sort {limits} -o {out} {data}",
    "keyed": "{tp} sort {limits} -k1.2 -k1,1r -o {out} {data}",
    "unique": "{tp} sort {limits} -u -o {out} {data}",
    "count": "{tp} count {limits} --by lines -o {out} {data}",
    "pipe": "cat {data} | {tp} sort {limits} | cat > {out}",
    "files": "{tp} sort {limits} -o {out} {data}.files",
    "zstd": "{tp} sort {limits} -o {out} {data}.zst",
    "parts": "{tp} sort {limits} --no-sync --parts 1000 --output-dir {out} {data}",
    "parallel": "{tp} sort {limits} --parallel 16 -o {out} {data}",
}
PLAIN_SORTS = ["sort", "pipe"]


@dataclass
class Bench:
    program: Path
    directory: Path
    size: int
    cap_mib: int

    def __post_init__(self) -> None:
        self.data = self.directory / "data"
        self.output = self.directory / "output"
        self.scratch = self.directory / "scratch"
        self.scratch.mkdir()

    def command(self, job: str) -> Command:
        """Also puts the data in the form that the job reads."""
        if job == "zstd":
            run(["zstd", "-qf1", str(self.data)])
        if job == "files":
            files = self.data.with_suffix(".files")
            remove(files)
            files.mkdir()
            run(["split", "-a4", "-en", f"l/{SMALL_FILES}", str(self.data), f"{files}/"])
        return command_of(JOBS[job], tp=self.program, data=self.data, out=self.output,
                          limits=["-S", f"{self.cap_mib}M", "-T", self.scratch])

    def validate(self, job: str) -> None:
        if job not in ("keyed", "unique", "count"):
            run([str(self.program), "validate", "--input", str(self.data), str(self.output)])

    def seconds(self, job: str) -> float:
        return best_seconds(self.command(job), self.output, runs=3)


def memory_row(bench: Bench, shape: str, jobs: list[str]) -> Iterator[float]:
    write_shape(SHAPES[shape], bench.size, bench.data)
    for job in jobs:
        yield peak_pss_bytes(bench.command(job), bench.output) / MIB
        bench.validate(job)


def time_row(bench: Bench, shape: str, jobs: list[str]) -> Iterator[float]:
    count = write_shape(SHAPES[shape], bench.size, bench.data)
    size = bench.data.stat().st_size
    hostile = [bench.seconds(job) for job in jobs]
    write_shape(random_lines(round(size / count)), size, bench.data)
    for job, seconds in zip(jobs, hostile):
        yield seconds / bench.seconds(job)


def used_bytes(directory: Path) -> int:
    total = 0
    for parent, _, names in os.walk(directory):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += os.stat(os.path.join(parent, name)).st_blocks * 512
    return total


def scratch_row(bench: Bench, shape: str, jobs: list[str]) -> Iterator[float]:
    write_shape(SHAPES[shape], bench.size, bench.data)
    for job in jobs:
        remove(bench.output)
        peak = 0
        with subprocess.Popen(bench.command(job)) as process:
            while process.poll() is None:
                peak = max(peak, used_bytes(bench.scratch))
                time.sleep(0.002)
        bench.validate(job)
        yield peak / bench.data.stat().st_size


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--terapipe", type=Path, required=True)
    parser.add_argument("--measure", nargs="+", choices=["memory", "time", "scratch"])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--jobs", nargs="+", choices=JOBS)
    parser.add_argument("--size", type=int, default=256, help="of each input, in MiB")
    parser.add_argument("--cap", type=int, default=64, help="for -S, in MiB")
    parser.add_argument("--directory", default="/var/tmp", help="on a disk")
    options = parser.parse_args()

    tables = {"memory": ("peak PSS in MiB", memory_row, list(JOBS), options.cap),
              "time": ("time over random data's", time_row, PLAIN_SORTS, MOST_SLOWDOWN),
              "scratch": ("peak scratch over input", scratch_row, PLAIN_SORTS, MOST_SCRATCH)}
    excesses = 0
    with tempfile.TemporaryDirectory(dir=options.directory) as directory:
        bench = Bench(options.terapipe.resolve(), Path(directory), options.size * MIB, options.cap)
        for title, row, jobs, limit in map(tables.__getitem__, options.measure or tables):
            jobs = options.jobs or jobs
            print(f"{title:24}", *(f"{job:>8} " for job in jobs))
            for shape in options.shapes:
                values = list(row(bench, shape, jobs))
                excesses += sum(value > limit for value in values)
                print(f"{shape:24}", *(f"{value:8.2f}{'!' if value > limit else ' '}"
                                       for value in values), flush=True)
    return 1 if excesses else 0


if __name__ == "__main__":
    sys.exit(main())
