"""Times terapipe beside GNU sort, DuckDB and Polars, and prints the results as Markdown.

Inputs start in the page cache. Each program runs several times back to back and keeps its best
time, and all must write the same bytes. Exit status: 0, or 1 if a row failed or they did not.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from subprocess import CalledProcessError

from inputs import Inputs, remove
from measure import Failure, run
from peers import PEER_NAMES, Peers, install
from report import machine_text
from rows import ROWS
from suite import Suite

NAMES = [row.name for row in ROWS] + ["hadoop", "cores"]


def row_names(text: str) -> list[str]:
    for name in text.split(","):
        if name not in NAMES:
            raise argparse.ArgumentTypeError(f"no row is named {name!r}: try {', '.join(NAMES)}")
    return text.split(",")


def parse_options() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--terapipe", type=Path, required=True, metavar="PROGRAM")
    add("--generator", type=Path, required=True, metavar="PROGRAM", help="built from generate.c")
    add("--only", type=row_names, default=NAMES, metavar="ROW,...", help=", ".join(NAMES))
    add("--skip", type=row_names, default=[], metavar="ROW,...")
    add("--seed", type=int, default=1, help="chooses the data (default: %(default)s)")
    add("--scale", type=float, default=1.0, help="multiplies all sizes but the small inputs'")
    add("--cores", type=int, default=2, help="the most to use (default: %(default)s)")
    add("--runs", type=int, default=5, help="for terapipe and cp (default: %(default)s)")
    add("--peer-runs", type=int, default=2, metavar="RUNS",
        help="for peers, but one that is far behind runs once (default: %(default)s)")
    add("--no-peers", action="store_true", help="time only terapipe and cp")
    add("--peers", type=Path, default=cache / "terapipe" / "peers", metavar="DIR",
        help="where micromamba installs them (default: %(default)s)")
    add("--data", type=Path, default=Path("/var/tmp/terapipe-bench"), metavar="DIR",
        help="keeps the inputs; the whole suite needs 45 GB (default: %(default)s)")
    options = parser.parse_args()
    if min(options.scale, options.cores, options.runs, options.peer_runs) <= 0 or options.seed < 0:
        parser.error("the scale, cores and runs must be above zero, and the seed not below")
    return options


def find_peers(peers: Peers) -> dict[str, str]:
    install(peers.prefix)
    versions = peers.versions()
    for name in PEER_NAMES:
        if name not in versions:
            print(f"bench: skipping {name}, which is not installed", file=sys.stderr)
    return versions


def run_steps(suite: Suite, names: list[str]) -> list[str]:
    """Returns the names of those that failed."""
    steps: dict[str, Callable[[], None]] = {row.name: partial(suite.compare, row) for row in ROWS}
    steps |= {"hadoop": suite.hadoop, "cores": suite.scaling}
    failed = []
    for name in names:
        suite.work.mkdir()
        try:
            steps[name]()
        except Failure as failure:
            print(f"bench: {name}: {failure}", file=sys.stderr)
            failed.append(name)
        remove(suite.work)
    return failed


def main() -> int:
    options = parse_options()
    cores = sorted(os.sched_getaffinity(0))[:options.cores]
    os.sched_setaffinity(0, cores)
    data = options.data.resolve()
    data.mkdir(parents=True, exist_ok=True)
    terapipe = str(options.terapipe.resolve())
    peers = Peers(options.peers.resolve(), len(cores))
    versions = {} if options.no_peers else find_peers(peers)

    programs = run([terapipe, "--version"]).splitlines()[:1]
    programs += [f"{name} {version}" for name, version in versions.items()]
    print(f"{machine_text(len(cores))}.\n{', '.join(programs)}. Seed {options.seed}.")

    with tempfile.TemporaryDirectory(prefix=".run-", dir=data) as scratch:
        os.environ.update(LC_ALL="C", TMPDIR=scratch, POLARS_MAX_THREADS=str(len(cores)))
        suite = Suite(terapipe, Inputs(data, options.generator.resolve(), options.seed),
                      options.scale, Path(scratch, "work"), options.runs, options.peer_runs, peers,
                      list(versions))
        failed = run_steps(suite, [name for name in NAMES
                                   if name in options.only and name not in options.skip])
    if failed:
        print(f"\nFailed: {', '.join(failed)}.")
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError, CalledProcessError) as error:
        sys.exit(f"bench: {error}")
