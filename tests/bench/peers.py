"""The programs that terapipe is compared with: finding them, and giving them their best shot."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from inputs import files_in
from measure import COMPRESSIONS, Command, Failure, command_of, run
from rows import Query, Row

DUCKDB, POLARS, GNU_SORT = PEER_NAMES = ("DuckDB", "Polars", "GNU sort")
PACKAGES = ("duckdb-cli", "polars", "coreutils", "pigz")
POLARS_TYPES = {"VARCHAR": "pl.String", "INTEGER": "pl.Int32", "BIGINT": "pl.Int64",
                "DECIMAL(9,2)": "pl.Float64", "DATE": "pl.Date"}


def install(prefix: Path) -> None:
    """Adds the missing packages from conda-forge, or says why it cannot."""
    missing = [name for name in PACKAGES if not any(prefix.glob(f"conda-meta/{name}-[0-9]*"))]
    if not missing:
        return
    if not shutil.which("micromamba"):
        print(f"bench: no micromamba to install {', '.join(missing)} with", file=sys.stderr)
        return
    verb = "install" if (prefix / "conda-meta").is_dir() else "create"
    command = ["micromamba", verb, "--yes", "--quiet", "--prefix", str(prefix),
               "--override-channels", "--channel", "conda-forge", *missing]
    print(f"bench: installing {', '.join(missing)} into {prefix}", file=sys.stderr)
    if subprocess.run(command, stdout=sys.stderr).returncode != 0:
        print("bench: micromamba failed; going on with the peers at hand", file=sys.stderr)


def sort_command(row: Row, template: str, sort: Command, source: Path, output: Path,
                 **words: str | Path) -> Command:
    """Fills in one of a row's commands, for either sorter."""
    memory = ["-S", row.memory] if row.memory else []
    files = files_in(source) if "{files}" in template else []
    return command_of(template, sort=[*sort, *memory], input=source, files=files, output=output,
                      **words)


def _sql_text(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def _pattern(source: Path) -> str:
    return str(source / "*" if source.is_dir() else source)


@dataclass(frozen=True)
class Peers:
    """A peer is a program under `prefix`, or else one on the PATH."""

    prefix: Path
    cores: int

    def versions(self) -> dict[str, str]:
        """Names the peers that are there, likely winners first, with their versions."""
        questions = {
            DUCKDB: ([self._program("duckdb"), "--version"], 0),
            POLARS: ([self._program("python3"), "-c", "import polars as p; print(p.__version__)"],
                     0),
            GNU_SORT: ([self._program("sort"), "--version"], 3),
        }
        versions = {}
        for name, (command, word) in questions.items():
            try:
                versions[name] = run(command).split()[word].lstrip("v")
            except (Failure, FileNotFoundError):
                continue
        return versions

    def command(self, name: str, row: Row, source: Path, output: Path) -> Command | None:
        """None if this peer cannot produce the row's bytes."""
        if name == GNU_SORT and row.gnu_command:
            return self._gnu_sort(row, row.gnu_command, source, output)
        if name == DUCKDB and row.query:
            return self._duckdb(row.query, row.memory, source, output)
        if name == POLARS and row.query and row.query.polars:
            return self._polars(row.query, source, output)
        return None

    def _program(self, name: str) -> str:
        return shutil.which(name, path=self.prefix / "bin") or name

    def _gnu_sort(self, row: Row, template: str, source: Path, output: Path) -> Command:
        # Of two -S options GNU sort takes the larger, so a row's limit must stand alone.
        sort = [self._program("sort"), f"--parallel={self.cores}"]
        sort += [] if row.memory else ["-S", "60%"]
        return sort_command(row, template.replace("{command}", row.command), sort, source, output,
                            gzip=shutil.which(self._program("pigz")) or "gzip",
                            cores=str(self.cores))

    def _duckdb(self, query: Query, memory: str | None, source: Path, output: Path) -> Command:
        quote = _sql_text('"' if query.is_csv else "")
        dialect = f"header {query.is_csv}, quote {quote}, escape {quote}"
        columns = ", ".join(f"{name}: '{kind}'" for name, kind in query.columns)
        script = [
            f"SET threads = {self.cores}",
            f"SET temp_directory = {_sql_text(Path(os.environ['TMPDIR'], 'duckdb'))}",
            f"SET memory_limit = '{memory}iB'" if memory else "",
            f"CREATE VIEW input AS FROM read_csv({_sql_text(_pattern(source))}, auto_detect=false,"
            f" columns={{{columns}}}, delim='{query.separator}', header={query.is_csv},"
            f" quote={quote}, escape={quote})",
            f"COPY ({query.sql}) TO {_sql_text(output)}"
            f" (format csv, delimiter '{query.output_separator}', {dialect})",
        ]
        return [self._program("duckdb"), "-init", os.devnull, "-c", "; ".join(script)]

    def _polars(self, query: Query, source: Path, output: Path) -> Command:
        schema = ", ".join(f"{name!r}: {POLARS_TYPES[kind]}" for name, kind in query.columns)
        quote = '"' if query.is_csv else None
        compression = COMPRESSIONS.get(output.suffix)
        script = (
            f"import polars as pl; pl.scan_csv({_pattern(source)!r}, schema={{{schema}}},"
            f" separator={query.separator!r}, has_header={query.is_csv}, quote_char={quote!r})"
            f".{query.polars}"
            f".sink_csv({str(output)!r}, separator={query.output_separator!r},"
            f" include_header={query.is_csv}, float_precision=2,"
            f" quote_style={'necessary' if query.is_csv else 'never'!r}"
            + (f", compression={compression!r}, compression_level=1)" if compression else ")"))
        return [self._program("python3"), "-c", script]
