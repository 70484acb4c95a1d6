"""Read the text files that judgeflow ships, and those that users write."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import filterfalse
from pathlib import Path
from typing import TextIO, TypeVar

from pydantic import BaseModel, ValidationError

from judgeflow.errors import UserError, explain

PACKAGE = Path(__file__).parent
# Unlimited, the detector reads a short file's £ as Ł. The first that fits wins.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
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
    from charset_normalizer import from_bytes

    try:
        sample = _sample(path)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}") from error
    matches = from_bytes(sample, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    fitting = {name for match in matches for name in match.could_be_from_charset}
    encoding = min(fitting, key=ENCODINGS.index, default="utf_8")
    try:
        with path.open(encoding=encoding.replace("utf_8", "utf_8_sig"), newline="") as file:
            yield file
    except UnicodeError:
        raise UserError(
            f"{path} is not text in one of UTF-8, UTF-16 and Windows-1252; save it again as UTF-8"
        ) from None


def _sample(path: Path) -> bytes:
    """The first block that is not plain ASCII, since an archive may not fit in memory."""
    with path.open("rb") as file:
        block = next(filterfalse(bytes.isascii, iter(lambda: file.read(SAMPLE), b"")), b"")
    # In any of the encodings, a character begins at two ASCII bytes in an even place.
    ends = (end for end in range(SAMPLE - 2, 0, -2) if block[end : end + 2].isascii())
    return block[: next(ends, None)]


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
