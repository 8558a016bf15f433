"""Process every file of a folder: `python process_files.py [FOLDER] [--db DB]`.

Each file is copied, two chains work on the copy side by side, and `finally_` removes the copy,
whatever happens. Press Ctrl-C midway: no temporary file is left. Without a folder, it takes some
hundreds of files from Python's standard library.
"""

import argparse
import logging
import lzma
import os
import re
import sys
import sysconfig
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import asyncjobs
from asyncjobs import PREVIOUS, Plan, batch, chain, current, job

CHUNK = 1 << 20
WORD = re.compile(r"\b[^\W\d_]{4,30}\b")
WORDS_KEPT = 1000  # for each file, since a result should be small
SAMPLE = "*.py", "asyncio/*.py", "email/**/*.py", "encodings/*.py", "xml/**/*.py"


@dataclass
class Words:
    lines: int
    total: int
    commonest: dict[str, int]
    is_utf8: bool = True


@dataclass
class Sizes:
    original: int
    compressed: int


@job
def make_copy(name: bytes) -> Path:
    """The name is bytes because a file's name need not be valid text."""
    with open(name, "rb") as source:
        descriptor, copy = tempfile.mkstemp(prefix="process-files-")
        try:
            with open(descriptor, "wb") as target:
                while chunk := source.read(CHUNK):
                    report(source)
                    target.write(chunk)
        except BaseException:  # no later step will hear of the copy
            os.unlink(copy)
            raise
    return Path(copy)


@job
def count_words(copy: Path) -> Words:
    lines, last, words = 0, "\n", Counter[str]()
    with copy.open(encoding="utf-8-sig") as file:
        try:
            while text := file.read(CHUNK) + file.readline(CHUNK):
                report(file.buffer)
                lines, last = lines + text.count("\n"), text[-1]
                words.update(WORD.findall(unicodedata.normalize("NFC", text).lower()))
        except UnicodeDecodeError:
            return Words(0, 0, {}, is_utf8=False)
    return Words(lines + (last != "\n"), words.total(), dict(words.most_common(WORDS_KEPT)))


@job
async def keep_top_words(words: Words, count: int) -> Words:
    return replace(words, commonest=dict(Counter(words.commonest).most_common(count)))


@job
def compress(copy: Path) -> Sizes:
    compressor, size = lzma.LZMACompressor(preset=1), 0
    with copy.open("rb") as file:
        while chunk := file.read(CHUNK):
            report(file)
            size += len(compressor.compress(chunk))
        return Sizes(file.tell(), size + len(compressor.flush()))


@job
async def choose_smaller(sizes: Sizes) -> Sizes:
    """An archive would store a file as it is where compressing does not help."""
    return Sizes(sizes.original, min(sizes.original, sizes.compressed))


@job
def remove(copy: Path) -> None:
    copy.unlink(missing_ok=True)  # a job may run twice


def report(file: BinaryIO) -> None:
    """A thread cannot be interrupted, so it looks for a cancel between chunks."""
    if current().cancel_requested:
        raise InterruptedError
    current().progress(file.tell(), os.fstat(file.fileno()).st_size)


def process(path: Path) -> Plan[tuple[Words, Sizes]]:
    words = chain(count_words(PREVIOUS), keep_top_words(PREVIOUS, 50))
    sizes = chain(compress(PREVIOUS), choose_smaller(PREVIOUS))
    return chain(make_copy(os.fsencode(path)), batch((words, sizes)).finally_(remove(PREVIOUS)))


def files_in(folder: Path, skipped: list[tuple[Path, str]]) -> Iterator[Path]:
    def skip(error: OSError) -> None:
        skipped.append((Path(error.filename), str(error.strerror)))

    for parent, _, names in os.walk(folder, onerror=skip):
        for path in (Path(parent, name) for name in names):
            if os.path.isfile(path):
                yield path
            else:  # reading a pipe or a device may never end
                skipped.append((path, "not a regular file"))


def summarise(done: list[tuple[Words, Sizes]], skipped: list[tuple[Path, str]]) -> None:
    commonest = sum((Counter(words.commonest) for words, _ in done), Counter[str]())
    original = sum(sizes.original for _, sizes in done)
    compressed = sum(sizes.compressed for _, sizes in done)
    print(f"Files:      {len(done):,} processed, {len(skipped):,} skipped")
    print(f"Lines:      {sum(words.lines for words, _ in done):,}")
    print(f"Words:      {sum(words.total for words, _ in done):,} of four letters or more")
    print(f"Commonest:  {', '.join(word for word, _ in commonest.most_common(8)) or 'none'}")
    print(f"Bytes:      {original:,}, or {compressed:,} compressed")
    if others := sum(not words.is_utf8 for words, _ in done):
        print(f"Not UTF-8:  {others:,} of the files, whose lines and words are not counted")
    for path, reason in sorted(skipped):
        print(f"Skipped {str(path)!r}: {reason}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Count the words of a folder, and compress it.")
    parser.add_argument("folder", nargs="?", type=Path, help="default: part of Python's library")
    parser.add_argument("--db", default=":memory:", help="a store to keep the jobs in, to look at")
    options = parser.parse_args()
    folder = options.folder
    sys.stdout.reconfigure(errors="backslashreplace")  # a word may not fit the locale's encoding
    skipped: list[tuple[Path, str]] = []
    if folder is None:
        folder = Path(sysconfig.get_path("stdlib"))
        paths = sorted(path for pattern in SAMPLE for path in folder.glob(pattern))
    elif os.path.isdir(folder):
        paths = sorted(files_in(folder, skipped))
    else:
        parser.error(f"{str(folder)!r} is not a folder")

    logging.getLogger("asyncjobs").addHandler(logging.NullHandler())  # the summary names failures
    print(f"Processing {len(paths):,} files of {str(folder)!r}", flush=True)
    plan = batch(map(process, paths), name="files", allow_failures=True, concurrency=8)
    try:
        results = asyncjobs.run(plan, db=options.db)
    except asyncjobs.StoreError as error:
        parser.error(str(error))
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
    skipped += [(path, str(each)) for path, each in zip(paths, results, strict=True) if not each]
    summarise([each for each in results if each], skipped)


if __name__ == "__main__":
    main()
