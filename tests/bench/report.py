"""Markdown, printed as the results come in."""

import os
import platform
from pathlib import Path

from inputs import GB, KB, MB


class Table:
    """Prints its heading along with its first row, so a table with no rows leaves no trace."""

    def __init__(self, *headings: str) -> None:
        self._headings = headings
        self._has_begun = False

    def add(self, *cells: str) -> None:
        """Cells left out at the end are empty."""
        if not self._has_begun:
            self._has_begun = True
            print()
            self.add(*self._headings)
            self.add("---", *["---:"] * (len(self._headings) - 1))
        print("|", " | ".join(cells + ("",) * (len(self._headings) - len(cells))), "|", flush=True)


def seconds_text(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 0.1 else f"{seconds:.2f} s"


def ratio_text(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio < 3 else f"{ratio:.1f}"


def size_text(size: int) -> str:
    unit, name = (GB, "GB") if size >= GB else (MB, "MB") if size >= MB else (KB, "KB")
    return f"{size / unit:.3g} {name}"


def machine_text(cores: int) -> str:
    models = [line.partition(":")[2].strip()
              for line in Path("/proc/cpuinfo").read_text().splitlines()
              if line.startswith("model name")]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (f"{cores} of {os.cpu_count()} cores of {models[0] if models else platform.machine()},"
            f" {size_text(memory)} of memory, Linux {platform.release()}")
