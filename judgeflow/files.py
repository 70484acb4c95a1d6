"""Read the text files that judgeflow ships, and those that users write."""

import codecs
import json
import tomllib
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import Any, TextIO, TypeVar

from pydantic import BaseModel, ValidationError

from judgeflow.errors import UserError, explain

PACKAGE = Path(__file__).parent


def _as_windows_1252(stray: Any) -> tuple[str, int]:
    return stray.object[stray.start : stray.end].decode("cp1252", "replace"), stray.end


codecs.register_error("windows-1252", _as_windows_1252)

Model = TypeVar("Model", bound=BaseModel)


class Strict(BaseModel, extra="forbid", allow_inf_nan=False):
    """Settings that a user writes, in which a misspelt key is an error."""


def shipped(folder: str) -> Path:
    """`prompts` or `walton_schemes`: inside the package in a wheel, beside it in a checkout."""
    return PACKAGE / folder if (PACKAGE / folder).is_dir() else PACKAGE.parent / folder


def as_text(file: BufferedReader) -> TextIO:
    """UTF-8 or UTF-16. A byte that is neither is Windows-1252, and changes no other character."""
    return TextIOWrapper(file, json.detect_encoding(file.peek(4)), "windows-1252", newline="")


def read_text(path: Path) -> str:
    try:
        with as_text(path.open("rb")) as file:
            return file.read().replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}") from error


def read_toml(path: Path, model: type[Model]) -> Model:
    try:
        return model.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path}: {error}") from None
    except ValidationError as error:
        raise UserError(f"{path}: {explain(error)}") from None


def validated(settings: object, model: type[Model]) -> Model:
    try:
        return model.model_validate(settings)
    except ValidationError as error:
        raise UserError(explain(error)) from None
