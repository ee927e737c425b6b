"""Kills stages at random moments, and checks that every job still writes the same bytes.

The seed fixes the jobs, the moments and the choice of victims, though not what each is then doing.
"""

import argparse
import collections
import contextlib
import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from random import Random

# A fourth death in one task would rightly end the job.
MOST_KILLS_PER_JOB = 3
PATIENCE_S = 60
LINES = 200_000
TUNING = [f"--tune={setting}" for setting in
          ("split=128K", "bucket=64K", "run=64K", "sort=128K", "table=64K", "task=128K")]


@dataclass(frozen=True)
class Job:
    words: str
    oracle: str = ""  # a shell command; without one, the job's own undisturbed output serves
    piped: str = ""


JOBS = [
    Job("sort -o out data", "sort data"),
    Job("sort --output-dir out --parts 5 data", "sort data"),
    Job("sort", "sort data", piped="data"),
    Job("sort -s -k1,1 -o out data", "sort -s -k1,1 data"),
    Job("sort -u -k1,1", "sort -u -k1,1 data", piped="data"),
    Job("sort -u --output-dir out --parts 3 data", "sort -u data"),
    Job("sort -k2,2n --compress-scratch data.gz", "sort -k2,2n data"),
    Job("sort -m -o out sorted sorted", "sort -m sorted sorted"),
    Job("sort -m -u - sorted", "sort -u sorted", piped="sorted"),
    Job("count --by words --output-dir out --parts 4 data"),
    Job("count --by lines", piped="data"),
    Job("count --by words --top 20 data"),
    Job("teragen --no-stats -D mapreduce.job.maps=3 200k out"),
    Job("validate --input data sorted"),
]


def write_inputs(directory: Path) -> None:
    random = Random(1)
    lines = [b"k%d %d\n" % (random.paretovariate(0.3) % 1e9, random.randrange(10 ** 6))
             for _ in range(LINES)]
    (directory / "data").write_bytes(b"".join(lines))
    (directory / "data.gz").write_bytes(gzip.compress(b"".join(lines), 1))
    (directory / "sorted").write_bytes(b"".join(sorted(lines)))


def kill_a_stage(parent: int, random: Random) -> None:
    """Holds the victim by a descriptor, so that no stranger can inherit its number meanwhile.

    A child that is no stage is LeakSanitizer's, which its parent would wait for without end.
    """
    with contextlib.suppress(OSError, IndexError):
        pid = random.choice(Path(f"/proc/{parent}/task/{parent}/children").read_text().split())
        with open(os.pidfd_open(int(pid))) as victim:
            status = Path(f"/proc/{pid}/status").read_text()
            if status.startswith("Name:\ttp-") and f"\nPPid:\t{parent}\n" in status:
                signal.pidfd_send_signal(victim.fileno(), signal.SIGKILL)


class Soak:
    def __init__(self, program: Path, directory: Path) -> None:
        self.program = program
        self.directory = directory
        self.deaths: collections.Counter[str] = collections.Counter()
        self.interrupted_tasks = 0
        (directory / "scratch").mkdir()
        write_inputs(directory)

    def run(self, job: Job, pauses: list[float], random: Random) -> bytes:
        """Kills a stage after each pause, and returns the output."""
        words = [str(self.program), *job.words.split(), *TUNING, "--parallel=2", "-T", "scratch",
                 "--log-json=log"]
        with (subprocess.Popen(["cat", job.piped or os.devnull], cwd=self.directory,
                               stdout=subprocess.PIPE) as feeder,
              tempfile.TemporaryFile("a+b") as stream,
              subprocess.Popen(words, cwd=self.directory, stdin=feeder.stdout,
                               stdout=subprocess.PIPE) as process,
              subprocess.Popen(["cat"], stdin=process.stdout, stdout=stream) as drain):
            try:
                for pause in pauses:
                    time.sleep(pause)
                    kill_a_stage(process.pid, random)
                if process.wait(PATIENCE_S) != 0:
                    sys.exit(f"{job.words}: exit status {process.returncode}")
            finally:
                process.kill()
            drain.wait()
            stream.seek(0)
            output = stream.read() + self.take_output()
        self.read_log(job)
        for left in [*self.directory.glob("scratch/*"), *self.directory.glob(".terapipe*")]:
            sys.exit(f"{job.words}: left {left}")
        return output

    def take_output(self) -> bytes:
        path = self.directory / "out"
        if path.is_dir():
            output = b"".join(part.read_bytes() for part in sorted(path.glob("part-*")))
            shutil.rmtree(path)
            return output
        output = path.read_bytes() if path.exists() else b""
        path.unlink(missing_ok=True)
        return output

    def read_log(self, job: Job) -> None:
        """A kill counts only if the job had to notice it."""
        events = list(map(json.loads, (self.directory / "log").read_text().splitlines()))
        done: set[int] = set()
        for event in events:
            if event["kind"] == "lost":
                if "SIGKILL" not in event["text"]:
                    sys.exit(f"{job.words}: a {event['role']} {event['text']}")
                self.deaths[event["role"]] += 1
            elif event["kind"] == "failed":
                self.interrupted_tasks += 1
            elif event["kind"] == "done":
                done.add(event["task"])
            elif event["kind"] == "started" and event["task"] in done:
                sys.exit(f"{job.words}: finished task {event['task']} was run again")

    def rehearse(self, job: Job) -> tuple[bytes, float]:
        """The right output, and the seconds that it takes undisturbed."""
        start = time.monotonic()
        output = self.run(job, [], Random())
        seconds = time.monotonic() - start
        if job.oracle:
            output = subprocess.check_output(job.oracle, shell=True, cwd=self.directory,
                                             env={**os.environ, "LC_ALL": "C"})
        return output, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--terapipe", type=Path, required=True)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    random = Random(options.seed)
    with tempfile.TemporaryDirectory() as directory:
        soak = Soak(options.terapipe.resolve(), Path(directory))
        rehearsals: dict[Job, tuple[bytes, float]] = {}
        count = 0
        while soak.deaths.total() < options.kills:
            job = JOBS[count % len(JOBS)]
            if job not in rehearsals:
                rehearsals[job] = soak.rehearse(job)
            expected, seconds = rehearsals[job]
            pauses = [random.uniform(0, seconds / 2) for _ in range(MOST_KILLS_PER_JOB)]
            if soak.run(job, pauses, Random(random.random())) != expected:
                sys.exit(f"{job.words}: wrong output in job {count} of seed {options.seed}")
            count += 1
    print(f"{soak.deaths.total()} kills in {count} jobs, {soak.interrupted_tasks} of them in the"
          " middle of a task; every output was right, and nothing was left")
    print(", ".join(f"{role} {deaths}" for role, deaths in soak.deaths.most_common()))


if __name__ == "__main__":
    main()
