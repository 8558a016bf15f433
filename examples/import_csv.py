"""Import a CSV file of any size into a SQLite table, in chunks, with progress.

    python examples/import_csv.py customers.csv --into shop.db

After Ctrl-C or a crash, the same command finishes the import, with no row missing or doubled.
How far it has come is kept beside the database, here in shop.db.jobs.

The table is named after the file. It has a text column for each name in the header, and `_line`,
the line that the row starts on. A column without a name, or with a repeated one, gets its number:
`column_1`, `name_3`.

Values are stored as they are written, spaces included. Empty rows are skipped, and all others are
data, a row of totals too.
"""

import argparse
import codecs
import csv
import hashlib
import itertools
import logging
import re
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import asyncjobs
from asyncjobs import PREVIOUS, GiveUp, JobFailed, StoreError, chain, current, job

DELIMITERS = ",;\t|"
QUOTED_CELL = re.compile(rf'(?<![^{DELIMITERS}\r\n])"(?:[^"]|"")+"')
TITLE_OR_HEADER = "may be a title: give --skip-lines, the lines above the header, even if that is 0"
Row = tuple[int | str, ...]

csv.field_size_limit(10_000_000)


@dataclass(frozen=True)
class Import:
    source: Path
    encoding: str
    delimiter: str | None
    skip_lines: int | None
    database: Path
    table: str
    chunk_rows: int


def read_rows(file: TextIO, spec: Import) -> Iterator[tuple[int, list[str]]]:
    """The header and then the rows, each with the line that it starts on."""
    lines = enumerate(itertools.islice(file, spec.skip_lines, None), (spec.skip_lines or 0) + 1)
    filled = ((number, text) for number, text in lines if not is_empty(text))
    number, first = next(filled, (0, ""))
    delimiter = spec.delimiter
    if hint := re.fullmatch(r"sep=(.)\s*", first):  # a line for Excel
        delimiter, (number, first) = hint[1], next(filled, (0, ""))
    if not first:
        raise GiveUp("the file has no header")
    top = [first, *itertools.islice(file, 100)]
    delimiter = delimiter_of("".join(top), number, delimiter, may_be_title=spec.skip_lines is None)
    reader = csv.reader(itertools.chain(top, file), delimiter=delimiter, strict=True)
    line = number
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield line, row
            line = number + reader.line_num
    except csv.Error as error:
        raise GiveUp(f"line {line} is not valid CSV ({error}): check its quotes") from None


def is_empty(line: str) -> bool:
    return not line.strip(DELIMITERS + '" \r\n')


def delimiter_of(top: str, line: int, given: str | None, *, may_be_title: bool) -> str:
    """The one delimiter that the header has outside its quotes."""
    if "\0" in top:
        raise GiveUp("it has NUL characters: give --encoding, such as utf-16-le")
    header, *below = re.split(r"\r\n?|\n", QUOTED_CELL.sub("cell", top.rstrip()))[:5]
    found = [each for each in DELIMITERS if each in header]
    if given and found and given not in header:
        raise GiveUp(f"line {line} has {found[0]!r} and no {given!r}: correct --delimiter")
    if not given and len(found) > 1:
        raise GiveUp(f"line {line} has both {found[0]!r} and {found[1]!r}: give --delimiter")
    is_set_apart = any(is_empty(text) or set(text) & set(DELIMITERS) for text in below)
    if may_be_title and not (found or (given and given in header)) and is_set_apart:
        raise GiveUp(f"line {line} is one column, and {TITLE_OR_HEADER}")
    return given or (found[0] if found else ",")


def column_names(line: int, header: list[str], *, may_be_title: bool) -> list[str]:
    while not header[-1].strip():  # spreadsheets pad rows with empty cells
        header.pop()
    if may_be_title and not all(map(str.strip, header[1:])):  # pandas leaves the first unnamed
        raise GiveUp(f"line {line} has gaps, and {TITLE_OR_HEADER}")
    names = ["_line"]
    for number, name in enumerate(map(str.strip, header), 1):
        name = name or f"column_{number}"
        while name.lower() in map(str.lower, names):
            name += f"_{number}"
        names.append(name)
    return names[1:]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def table_rows(file: TextIO, spec: Import) -> tuple[list[str], Iterator[Row]]:
    """The names of the columns, and the rows as the table holds them."""
    rows = read_rows(file, spec)
    header_line, header = next(rows)
    names = column_names(header_line, header, may_be_title=spec.skip_lines is None)

    def checked(line: int, row: list[str]) -> Row:
        if len(row) < len(names) or any(map(str.strip, row[len(names) :])):
            raise GiveUp(
                f"line {line} has {len(row)} fields, but the header on line {header_line} names "
                f"{len(names)}: correct the line, or give --skip-lines if that is not the header"
            )
        return line, *row[: len(names)]

    return names, itertools.starmap(checked, rows)


def chunks(rows: Iterator[Row], spec: Import) -> Iterator[list[Row]]:
    while chunk := list(itertools.islice(rows, spec.chunk_rows)):
        if current().cancel_requested:  # a thread cannot be interrupted, so it has to look
            raise InterruptedError
        yield chunk


def rows_in_table(database: sqlite3.Connection, spec: Import) -> int | None:
    """None if there is no such table."""
    try:
        if not database.execute("SELECT 1 FROM pragma_table_info(?)", [spec.table]).fetchone():
            return None
    except sqlite3.DatabaseError as error:
        raise OSError(f"cannot use {spec.database} for --into: {error}") from None
    return int(database.execute(f"SELECT count(*) FROM {quoted(spec.table)}").fetchone()[0])


@job
def check(spec: Import) -> int:
    """Count the rows. Reading them all first means that a bad file leaves no half of a table."""
    with spec.source.open(encoding=spec.encoding, newline="") as file:
        try:
            return sum(map(len, chunks(table_rows(file, spec)[1], spec)))
        except UnicodeDecodeError as error:
            is_utf16 = error.object.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            advice = " utf-16" if is_utf16 else ", such as cp1252"
            raise GiveUp(f"it is not {spec.encoding} text: give --encoding{advice}") from None


@job
def load(spec: Import, total: int) -> int:
    context, table = current(), quoted(spec.table)
    with (
        spec.source.open(encoding=spec.encoding, newline="") as file,
        closing(sqlite3.connect(spec.database)) as database,
    ):
        names, rows = table_rows(file, spec)
        if context.checkpoint is None:
            if rows_in_table(database, spec) is not None:
                raise GiveUp(
                    f"{spec.database} has a table {table} already: give another --table, or if "
                    "its import was interrupted, finish that with the same file and options"
                )
            context.save_checkpoint_sync("the table is this import's")
        columns = ["_line INTEGER PRIMARY KEY", *(f"{quoted(name)} TEXT" for name in names)]
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(columns)})")

        # Each chunk commits whole, so the table itself says where to go on, whenever a crash came.
        insert = f"INSERT INTO {table} VALUES (?{', ?' * len(names)})"
        done = rows_in_table(database, spec) or 0
        for chunk in chunks(itertools.islice(rows, done, None), spec):
            with database:
                database.executemany(insert, chunk)
            done += len(chunk)
            context.progress(done, total, f"{done:,} of {total:,} rows")
    return total


def report(spec: Import, total: int) -> None:
    """Not a job, whose result would be stored: it looks at the table as it is now."""
    where = f"the table {quoted(spec.table)} of {spec.database}"
    with closing(sqlite3.connect(spec.database)) as database:
        if rows_in_table(database, spec) != total:
            sys.exit(
                f"{where} has changed since this import: to repeat it, give another --table, "
                f"or drop the table and delete {spec.database}.jobs"
            )
        columns = database.execute("SELECT name FROM pragma_table_info(?)", [spec.table])
        names = [name for (name,) in columns][1:]
    print(f"Imported {total:,} rows into {where}")
    if len(names) == 1 and spec.skip_lines is None:  # nothing in the file tells which it is
        doubt = f"Took {names[0]!r} for the header. If it is a title, import with --skip-lines."
        print(doubt, file=sys.stderr)


def key_of(spec: Import) -> str:
    """The same file with the same options is the same import, and a changed one is another."""
    with spec.source.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(repr(spec).encode())
    return digest.hexdigest()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", type=Path)
    parser.add_argument("--into", type=Path, default="imported.db", help="default: %(default)s")
    parser.add_argument("--table", help="default: the file's name")
    parser.add_argument("--encoding", default="utf-8-sig", help="default: UTF-8")
    parser.add_argument("--delimiter", help="a character, or `tab`; default: the header's")
    parser.add_argument("--skip-lines", type=int, help="lines above the header")
    parser.add_argument("--chunk-rows", type=int, default=10_000, help="default: %(default)s")
    options = parser.parse_args()
    if options.chunk_rows < 1 or (options.skip_lines or 0) < 0:
        parser.error("--chunk-rows must be at least 1, and --skip-lines at least 0")
    delimiter = "\t" if options.delimiter in ("tab", r"\t") else options.delimiter
    if delimiter is not None and len(delimiter) != 1:
        parser.error("--delimiter is one character, or `tab`")
    spec = Import(
        options.file.resolve(),
        options.encoding,
        delimiter,
        options.skip_lines,
        options.into.resolve(),
        options.table or options.file.stem,
        options.chunk_rows,
    )
    logging.getLogger("asyncjobs").addHandler(logging.NullHandler())  # failures are reported below
    plan = chain(check(spec), load(spec, PREVIOUS), name=f"import {spec.table}")
    try:
        report(spec, asyncjobs.run(plan, db=f"{spec.database}.jobs", key=key_of(spec)))
    except JobFailed as failed:
        assert failed.snapshot.error is not None
        sys.exit(f"{options.file}: {failed.snapshot.error.message}")
    except (OSError, StoreError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        print("Interrupted. The same command finishes the import.", file=sys.stderr)
        sys.exit(130)


if __name__ == "__main__":
    main()
