"""What judgeflow stores: never half written, versioned, and known by its digest."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TextIO, TypeVar

from pydantic import BaseModel, ValidationError

from judgeflow.errors import UserError, explain
from judgeflow.progress import Progress

Stored = TypeVar("Stored", bound=BaseModel)


def read_stored(path: Path, model: type[Stored]) -> Stored:
    """Read a JSON file that judgeflow wrote, whose `format` field is its version."""
    try:
        return model.model_validate_json(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}") from error
    except ValidationError as error:
        if any(problem["loc"] == ("format",) for problem in error.errors()):
            raise UserError(f"{path} was written by a newer judgeflow; upgrade it") from None
        raise UserError(f"{path} is damaged: {explain(error)}") from None


@contextmanager
def drafting(path: Path, keep_other: Progress | None = None) -> Iterator[Path]:
    """A file to write beside `path`, which takes its place only once it is whole on disk.

    With `keep_other`, a file there with other content is moved aside, and that is told.
    """
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if keep_other and path.exists() and digest_files([path]) != digest_files([draft]):
            keep_other.warn(f"Moved {path} aside, to {move_aside(path)}")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path, keep_other: Progress | None = None) -> Iterator[TextIO]:
    with drafting(path, keep_other) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file


def move_aside(path: Path) -> Path:
    """Rename `a.csv` to `a.earlier.csv`, or to the next such name that is free."""
    marks = (f"earlier-{number}" if number > 1 else "earlier" for number in count(1))
    names = (path.with_name(f"{path.stem}.{mark}{path.suffix}") for mark in marks)
    return path.rename(next(name for name in names if not os.path.lexists(name)))


def write_stored(path: Path, record: BaseModel) -> None:
    with replacing(path) as file:
        file.write(record.model_dump_json(indent=2) + "\n")


def staging(output: Path, manifest: str) -> Path:
    """The folder in which a model is built before `publish` moves it into `output`."""
    output = output.resolve()
    if output.is_file() or (any(output.glob("*")) and not (output / manifest).exists()):
        raise UserError(f"{output} already holds something else; name a new folder with -o")
    draft = output.with_name(f"{output.name}.partial")
    draft.mkdir(parents=True, exist_ok=True)
    return draft


def publish(draft: Path, output: Path, names: Iterable[str]) -> None:
    """Move `names` into `output` in order (the manifest goes last), and drop the rest."""
    output.mkdir(exist_ok=True)
    for name in names:
        if not (output / name).is_dir():  # a folder is named after its content
            (draft / name).replace(output / name)
    shutil.rmtree(draft)


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def digest_files(paths: Iterable[Path]) -> str:
    hashes = []
    for path in sorted(paths):
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(hashes)
