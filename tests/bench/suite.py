"""The three kinds of measurement: against peers, Hadoop's commands against cp, and by cores."""

import math
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

from inputs import GB, MB, Inputs, files_in, remove
from measure import (Command, Failure, best_seconds, fingerprint, peak_pss_bytes, run,
                     touch_free_memory, warm)
from peers import PEER_NAMES, Peers, sort_command
from report import Table, ratio_text, seconds_text, size_text
from rows import LINES, Row

TERA_RECORD_BYTES = 100
FAR_BEHIND = 1.3  # a peer this many times slower than another will not catch up in a second run


@dataclass
class Suite:
    terapipe: str
    inputs: Inputs
    scale: float
    work: Path  # an empty directory on the inputs' file system
    runs: int
    peer_runs: int
    peers: Peers
    peer_names: list[str]  # of those to run
    table: Table = field(default_factory=lambda: Table(
        "work", "terapipe", *PEER_NAMES, "times the fastest peer", "goal", "times `cp`", "memory",
        "output"))

    def size_of(self, row: Row) -> int:
        return round(row.size * self.scale) if row.is_scaled else row.size

    def input_of(self, row: Row) -> Path:
        return row.form(self.inputs, row.shape, self.size_of(row))

    def compare(self, row: Row) -> None:
        source = self.input_of(row)
        output = self.work / (row.output or "nothing")
        warm(source)
        copy_seconds = self._copy_seconds(source)

        command = self._command(row, source, output)
        memory = peak_pss_bytes(command, output)
        seconds = best_seconds(command, output, self.runs)
        answer = fingerprint(output) if row.output else ""

        peer_seconds = self._time_peers(row, source, output, answer)
        fastest = min(peer_seconds.values(), default=math.inf)
        has_peer = fastest < math.inf
        verdict = self._check(row, source, answer, has_peer)
        self.table.add(
            f"{size_text(self.size_of(row))}: {row.title}", seconds_text(seconds),
            *(self._peer_text(name, peer_seconds.get(name)) for name in PEER_NAMES),
            ratio_text(fastest / seconds) if has_peer else "", row.goal,
            ratio_text(seconds / copy_seconds),
            f"{memory / MB:.0f} MB" if seconds > 0.05 else "",  # too brief to sample
            verdict)

    def hadoop(self) -> None:
        table = Table("command", "terapipe", "`cp`", "times `cp`", "goal", "memory")
        records = round(GB * self.scale) // TERA_RECORD_BYTES
        unsorted, ordered, report = self.work / "in", self.work / "out", self.work / "report"
        run([self.terapipe, "teragen", str(records), str(unsorted)])
        warm(unsorted)
        copy_seconds = self._copy_seconds(unsorted)

        def measure(title: str, goal: str, *arguments: str | Path, output: Path) -> None:
            command = [self.terapipe, *map(str, arguments), str(output)]
            os.sync()
            memory = peak_pss_bytes(command, output)
            seconds = best_seconds(command, output, self.runs)
            if output != report:
                self._check_tera(output, records, unsorted if output == ordered else None)
            table.add(f"{size_text(records * TERA_RECORD_BYTES)}: {title}", seconds_text(seconds),
                      seconds_text(copy_seconds), ratio_text(seconds / copy_seconds), goal,
                      f"{memory / MB:.0f} MB")

        measure("`teragen`, not synced", "at most 1", "teragen", "--no-sync", str(records),
                output=unsorted)
        measure("`teragen`", "", "teragen", str(records), output=unsorted)
        measure("`terasort`, not synced", "at most 2", "terasort",
                "-Dmapreduce.terasort.final.sync=false", unsorted, output=ordered)
        measure("`terasort`", "", "terasort", unsorted, output=ordered)
        measure("`teravalidate`", "at most 1", "teravalidate", ordered, output=report)

    def scaling(self) -> None:
        table = Table("cores", "terapipe", "times one core", "goal")
        source, output = self.input_of(LINES), self.work / "output.txt"
        warm(source)
        allowed = sorted(os.sched_getaffinity(0))
        seconds: dict[int, float] = {}
        for count in sorted({1, min(2, len(allowed)), len(allowed)}):
            pinned = ["taskset", "--cpu-list", ",".join(map(str, allowed[:count]))]
            seconds[count] = best_seconds([*pinned, *self._command(LINES, source, output)], output,
                                          self.runs)
            self._check(LINES, source, fingerprint(output), False)
            table.add(f"{count}, on {size_text(self.size_of(LINES))} of {LINES.title}",
                      seconds_text(seconds[count]), ratio_text(seconds[1] / seconds[count]),
                      "1.8" if count == 2 else "")

    def _command(self, row: Row, source: Path, output: Path) -> Command:
        return sort_command(row, row.command, [self.terapipe, "sort"], source, output,
                            terapipe=self.terapipe)

    def _copy_seconds(self, source: Path) -> float:
        copy = self.work / "copy"
        touch_free_memory()  # cp stands for what the machine can do at best
        seconds = best_seconds(["cp", "-r", "--reflink=never", str(source), str(copy)], copy,
                               self.runs, give_up=2)
        remove(copy)
        return seconds

    def _time_peers(self, row: Row, source: Path, output: Path, answer: str) -> dict[str, float]:
        """A peer that fails takes forever. One that cannot do the work is left out."""
        seconds: dict[str, float] = {}
        for name in self.peer_names:
            command = self.peers.command(name, row, source, output)
            if not command:
                continue
            give_up = FAR_BEHIND * min(seconds.values(), default=math.inf)
            try:
                seconds[name] = best_seconds(command, output, self.peer_runs, give_up)
            except Failure as failure:
                print(f"bench: {row.name}: {failure}", file=sys.stderr)
                seconds[name] = math.inf
                continue
            if row.output and fingerprint(output) != answer:
                raise Failure(f"terapipe and {name} wrote different bytes")
        return seconds

    def _peer_text(self, name: str, seconds: float | None) -> str:
        if seconds is None:
            return "" if name in self.peer_names else "skipped"
        return seconds_text(seconds) if seconds < math.inf else "failed"

    def _check(self, row: Row, source: Path, answer: str, peers_agree: bool) -> str:
        """Keeps an answer that peers agreed with, to check the runs that have no peer."""
        if not row.output:
            return "none"
        name = f".{row.same_bytes_as or row.name}-{source.name}-{source.stat().st_mtime_ns}.sha256"
        kept = self.inputs.directory / name
        if peers_agree:
            kept.write_text(answer)
        if not kept.exists():
            return "unchecked"
        if kept.read_text() != answer:
            raise Failure("terapipe's output differs from what its peers wrote earlier")
        return "agrees"

    def _check_tera(self, directory: Path, records: int, sorted_from: Path | None) -> None:
        if sum(part.stat().st_size for part in files_in(directory)) != records * TERA_RECORD_BYTES:
            raise Failure(f"{directory} does not hold {records} records")
        if sorted_from:
            run([self.terapipe, "validate", "--format", "tera", "--input", str(sorted_from),
                 str(directory)])
