"""A user's file, compressed or not, as something to read more than once."""

import gzip
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BufferedReader
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

from judgeflow.errors import UserError
from judgeflow.files import as_text

MB = 2**20
LONGEST_LINE = 256 * MB  # characters; a JSON document that is read whole counts as one
ALWAYS_UNPACKED, MOST_PACKED = 64 * MB, 200  # beyond this size, a file may grow only so many times
ARCHIVED_TWEETS = re.compile(r"(?:^|/)tweets?(?:-part\d+)?\.js$")
READABLE = re.compile(r"^(?!__MACOSX).*\.(?:csv|tsv|txt|json|jsonl|ndjson)$", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    name: str
    """For messages."""
    suffix: str
    open: Callable[[], Any]
    notes: "Source | None" = None
    """In an archive from X, the file with the whole text of the long posts."""

    @contextmanager
    def bytes(self) -> Iterator[BufferedReader]:
        try:
            with self.open() as file:
                yield file
        except (OSError, EOFError, zlib.error, BadZipFile, RuntimeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise UserError(f"Cannot read {self.name}: {cause}") from None

    def lines(self, longest: int = LONGEST_LINE) -> Iterator[str]:
        with self.bytes() as raw, as_text(raw) as file:
            for number, line in enumerate(iter(partial(file.readline, longest + 1), ""), 1):
                if len(line) > longest:
                    raise UserError(
                        f"{self.name}, line {number}: too long, at over {longest // MB} MB"
                    )
                yield line

    def text(self) -> str:
        with self.bytes() as raw, as_text(raw) as file:
            if len(text := file.read(LONGEST_LINE + 1)) > LONGEST_LINE:
                raise UserError(f"{self.name} is over {LONGEST_LINE // MB} MB; use JSON Lines")
            return text


def sources(path: Path) -> list[Source]:
    """The file itself, or what it holds."""
    plain = Source(str(path), path.suffix.lower(), partial(path.open, "rb"))
    if plain.suffix == ".zip":
        with plain.bytes() as file, ZipFile(file) as archive:
            return _members(path, archive)
    if plain.suffix == ".gz":
        inner = Source(plain.name, Path(path.stem).suffix.lower(), partial(gzip.open, path))
        with inner.bytes() as file:
            for megabytes, _ in enumerate(iter(partial(file.read, MB), b"")):
                check_unpacked(plain.name, megabytes * MB, path.stat().st_size)
        return [inner]
    if plain.suffix == ".js" and (notes := path.with_name("note-tweet.js")).exists():
        return [
            Source(
                plain.name, ".js", plain.open, Source(str(notes), ".js", partial(notes.open, "rb"))
            )
        ]
    return [plain]


def check_unpacked(name: str, unpacked: int, packed: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED, MOST_PACKED * packed):
        raise UserError(f"{name} unpacks to over {MOST_PACKED} times its size, which is the limit")


def _members(path: Path, archive: ZipFile) -> list[Source]:
    def member(name: str, notes: Source | None = None) -> Source:
        def open_it() -> Any:
            with ZipFile(path) as reopened:  # the member keeps the file open
                return reopened.open(name)

        return Source(f"{path}/{name}", PurePosixPath(name).suffix.lower(), open_it, notes)

    names = archive.namelist()
    wanted = sorted(filter(ARCHIVED_TWEETS.search, names))
    notes = [name for name in names if wanted and name.endswith("note-tweet.js")]
    if not wanted:
        wanted = list(filter(READABLE.search, names))
        wanted = [name for name in wanted if name.endswith("outbox.json")] or wanted
        if len(wanted) != 1:
            raise UserError(
                f"{path} holds {len(wanted)} tables and no tweets.js; unzip it, and name the files"
            )
    entries = [archive.getinfo(name) for name in wanted + notes]
    check_unpacked(
        str(path), sum(e.file_size for e in entries), sum(e.compress_size for e in entries)
    )
    return [member(name, member(notes[0]) if notes else None) for name in wanted]
