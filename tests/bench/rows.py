"""The work that is compared, and how each program is asked to do it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from inputs import GB, KB, MB, Inputs


@dataclass(frozen=True)
class Query:
    """A row as DuckDB and Polars see it. The defaults read and write plain lines."""

    sql: str  # selects from `input`
    polars: str | None  # methods applied to the scanned input
    columns: tuple[tuple[str, str], ...] = (("line", "VARCHAR"),)
    separator: str = "\x01"
    output_separator: str = "\t"
    is_csv: bool = False


@dataclass(frozen=True)
class Row:
    """In a command, {sort} is either sorter with its settings, and {files} the input's files."""

    name: str
    title: str
    goal: str  # times the fastest peer, unless it says otherwise
    shape: str
    size: int
    query: Query | None = None
    command: str = "{sort} {input} -o {output}"
    gnu_command: str | None = "{command}"
    form: Callable[[Inputs, str, int], Path] = Inputs.text
    output: str | None = "output.txt"
    memory: str | None = None  # as for -S
    same_bytes_as: str | None = None  # for a row with no peer, the row that has its answer
    is_scaled: bool = True


def _sort(options: str) -> str:
    return f"{{sort}} {options} {{input}} -o {{output}}"


def _small(name: str, title: str, goal: str, size: int) -> Row:
    return Row(name, title, goal, "urls", size, is_scaled=False)


SORTED = Query("FROM input ORDER BY line", "sort('line')")
SORTED_IN_LITTLE_MEMORY = Query(SORTED.sql, None)  # Polars has no memory limit to set
UNIQUE = Query("SELECT DISTINCT line FROM input ORDER BY line", "unique().sort('line')")
INTEGERS = Query("FROM input ORDER BY n", "sort('n')", (("n", "BIGINT"),))
FLOATS = Query("FROM input ORDER BY line::DOUBLE", "sort(pl.col('line').cast(pl.Float64))")
FOLDED = Query("FROM input ORDER BY upper(line), line",
               "sort(pl.col('line').str.to_uppercase(), 'line')")
LINE_COUNTS = Query("SELECT line, count(*) FROM input GROUP BY line ORDER BY line",
                    "group_by('line').len().sort('line')")
WORD_COUNTS = Query(
    "SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM input)"
    " GROUP BY word ORDER BY word",
    f"select(pl.col('line').str.split(' ').explode()).{LINE_COUNTS.polars}")
# Ties go by the rest of the line, as text. Names are unique, so no later column decides.
BED = Query("FROM input ORDER BY chrom, start, stop, name",
            "sort('chrom', 'start', 'stop', 'name')",
            (("chrom", "VARCHAR"), ("start", "INTEGER"), ("stop", "VARCHAR"), ("name", "VARCHAR"),
             ("score", "INTEGER"), ("strand", "VARCHAR")), separator="\t")
# The id rises, so it keeps ties in input order.
ORDERS = Query("FROM input ORDER BY city, price DESC, id",
               "sort('city', 'price', 'id', descending=[False, True, False])",
               (("id", "INTEGER"), ("customer", "VARCHAR"), ("city", "VARCHAR"),
                ("price", "DECIMAL(9,2)"), ("date", "DATE"), ("note", "VARCHAR")),
               separator=",", output_separator=",", is_csv=True)

LINES = Row("lines", "100-byte lines", "6", "lines", GB, SORTED)

ROWS = (
    LINES,
    Row("urls", "URLs with shared prefixes", "6", "urls", GB, SORTED),
    Row("logs", "nearly ordered log lines", "4", "logs", GB, SORTED),
    Row("repeats", "short lines, half of them the same", "6", "repeats", 500 * MB, SORTED),
    Row("integers", "integers, `-n`", "3", "integers", 500 * MB, INTEGERS, _sort("-n")),
    Row("bed", "BED, `-k1,1 -k2,2n`", "10", "bed", GB, BED, _sort("-k1,1 -k2,2n")),
    Row("words", "word count", "6", "words", GB, WORD_COUNTS,
        "{terapipe} count --by words {input} -o {output}", gnu_command=None),
    Row("count", "count by lines, skewed", "4", "queries", 500 * MB, LINE_COUNTS,
        "{terapipe} count --by lines {input} -o {output}", gnu_command=None),
    Row("pipe", "URLs, pipe to pipe", "6", "urls", GB,
        command="cat {input} | {sort} | cat > {output}"),
    Row("csv", "CSV by a text and a number column", "3", "orders", GB, ORDERS,
        _sort("--format csv --column city --column price:nr"), gnu_command=None),
    Row("unique", "skewed lines, `-u`", "3", "queries", 500 * MB, UNIQUE, _sort("-u")),
    Row("floats", "floating-point numbers, `-g`", "3", "floats", 100 * MB, FLOATS, _sort("-g")),
    Row("versions", "package names, `-V`", "3", "versions", 100 * MB, command=_sort("-V")),
    Row("fold", "titles, `-f`", "3", "titles", 250 * MB, FOLDED, _sort("-f")),
    Row("merge", "8 sorted files, `-m`", "3", "lines", GB,
        command="{sort} -m {files} -o {output}", form=Inputs.sorted_eighths),
    Row("check", "sorted lines, `-c`", "3", "lines", GB,
        command="{sort} -c {input}", form=Inputs.in_order, output=None),
    Row("gzip", "URLs, gzip in and out", "3", "urls", 250 * MB, SORTED,
        gnu_command="{gzip} -dc {input} | {sort} | {gzip} -1 > {output}",
        form=Inputs.gzipped, output="output.gz"),
    Row("zstd", "URLs, zstd in and out", "3", "urls", 250 * MB, SORTED,
        gnu_command="zstd -dc {input} | {sort} | zstd -1 -T{cores} > {output}",
        form=Inputs.zstd_compressed, output="output.zst"),
    Row("files", "URLs in files of 1 KB", "3", "urls", 100 * MB, SORTED,
        gnu_command="find {input} -type f -print0 | {sort} --files0-from=- -o {output}",
        form=Inputs.small_files),
    Row("parts", "100-byte lines, `--parts 8`, not synced", "", "lines", GB,
        command="{sort} {input} --output-dir {output} --parts 8 --no-sync", gnu_command=None,
        output="parts", same_bytes_as="lines"),
    _small("1kb", "URLs", "15 ms", KB),
    _small("5mb", "URLs", "1", 5 * MB),
    _small("10mb", "URLs", "1", 10 * MB),
    _small("50mb", "URLs", "1", 50 * MB),
    Row("big", "100-byte lines, `-S 1G`", "4", "lines", 10 * GB, SORTED_IN_LITTLE_MEMORY,
        memory="1G"),
)
