"""The benchmark's inputs, each made on first use and kept for later runs."""

import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

KB = 10**3
MB = 10**6
GB = 10**9


def size_name(size: int) -> str:
    for unit, name in ((GB, "GB"), (MB, "MB"), (KB, "KB")):
        if size % unit == 0:
            return f"{size // unit}{name}"
    return f"{size}B"


def files_in(path: Path) -> list[Path]:
    """The file itself, or a directory's data files in order. Names like _SUCCESS hold no data."""
    if not path.is_dir():
        return [path]
    return [path / name for name in sorted(os.listdir(path)) if not name.startswith(("_", "."))]


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _write_output(path: Path, *command: str | Path) -> None:
    with path.open("wb") as file:
        subprocess.run(command, stdout=file, check=True)


@dataclass(frozen=True)
class Inputs:
    """Shapes are those of generate.c, and sizes are of the plain text."""

    directory: Path
    generator: Path
    seed: int

    def text(self, shape: str, size: int) -> Path:
        suffix = ".csv" if shape == "orders" else ".txt"
        return self._kept(shape, size, suffix, lambda path: _write_output(
            path, self.generator, shape, str(size), str(self.seed)))

    def gzipped(self, shape: str, size: int) -> Path:
        """One member, as most files are: nothing in it helps a parallel reader."""
        return self._kept(shape, size, ".gz", lambda path: _write_output(
            path, "gzip", "-c", self.text(shape, size)))

    def zstd_compressed(self, shape: str, size: int) -> Path:
        return self._kept(shape, size, ".zst", lambda path: _write_output(
            path, "zstd", "-c", self.text(shape, size)))

    def in_order(self, shape: str, size: int) -> Path:
        return self._kept(shape, size, ".sorted", lambda path: _write_output(
            path, "sort", "-m", *files_in(self.sorted_eighths(shape, size))))

    def sorted_eighths(self, shape: str, size: int) -> Path:
        def make(directory: Path) -> None:
            directory.mkdir()
            subprocess.run(["split", "-d", "-n", "l/8", "--filter", 'sort -o "$FILE"',
                            self.text(shape, size), f"{directory}/"], check=True)
        return self._kept(shape, size, ".eighths", make)

    def small_files(self, shape: str, size: int) -> Path:
        """One file for each KB, give or take a line."""
        def make(directory: Path) -> None:
            directory.mkdir()
            subprocess.run(["split", "-d", "-a", "7", "-n", f"l/{max(size // KB, 1)}",
                            self.text(shape, size), f"{directory}/"], check=True)
        return self._kept(shape, size, ".files", make)

    def _kept(self, shape: str, size: int, suffix: str, make: Callable[[Path], None]) -> Path:
        path = self.directory / f"{shape}-{size_name(size)}-seed{self.seed}{suffix}"
        if not path.exists():
            unfinished = path.with_name(f".unfinished-{os.getpid()}-{path.name}")
            try:
                make(unfinished)
                unfinished.rename(path)
            finally:
                remove(unfinished)
        return path
