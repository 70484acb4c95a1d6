"""Files that judgeflow ships, reads settings from, or must never leave half written."""

import hashlib
import json
import os
import shutil
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import filterfalse
from pathlib import Path
from typing import TextIO, TypeVar

from pydantic import BaseModel, ValidationError

from judgeflow.errors import UserError, explain

PACKAGE = Path(__file__).parent
# Unlimited, the detector reads a short file's £ as Ł.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
SAMPLE = 2**20  # bytes

Model = TypeVar("Model", bound=BaseModel)


class Strict(BaseModel, extra="forbid", allow_inf_nan=False):
    """Settings that a user writes, in which a misspelt key is an error."""


def shipped(folder: str) -> Path:
    """`prompts` or `walton_schemes`: inside the package in a wheel, beside it in a checkout."""
    return PACKAGE / folder if (PACKAGE / folder).is_dir() else PACKAGE.parent / folder


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open a user's text file, in whichever of the usual encodings it was saved."""
    import chardet

    try:
        with path.open("rb") as file:  # an archive may not fit in memory, and ASCII tells nothing
            sample = next(filterfalse(bytes.isascii, iter(lambda: file.read(SAMPLE), b"")), b"")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}") from error
    guess = chardet.detect(sample, max_bytes=SAMPLE, include_encodings=ENCODINGS)
    try:
        with path.open(encoding=guess["encoding"] or "utf-8", newline="") as text:
            yield text
    except UnicodeError:
        raise UserError(
            f"{path} is not text in one of UTF-8, UTF-16 and Windows-1252; save it again as UTF-8"
        ) from None


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read().replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path, model: type[Model]) -> Model:
    try:
        return model.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path}: {error}") from None
    except ValidationError as error:
        raise UserError(f"{path}: {explain(error)}") from None


def read_stored(path: Path, model: type[Model]) -> Model:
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
def replacing(path: Path) -> Iterator[TextIO]:
    """Write beside `path`, and take its place only once the whole file is on disk."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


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
