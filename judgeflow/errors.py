"""The errors that are written for the user."""

from importlib.util import find_spec

from pydantic import ValidationError


class UserError(Exception):
    """Bad input or configuration. The message is one line that says what to change."""


class StorageError(Exception):
    """The disk refused a write. What was stored is whole, and the same command continues."""


class OutOfMemory(UserError):
    """A local model does not fit, even with one sample at a time."""


def explain(error: ValidationError) -> str:
    """The first problem in one line, without the offending value: it may be a pasted key."""
    problem = error.errors()[0]
    place = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        return f"unknown key '{place}'"
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message


def install_hint(extra: str) -> str:
    return f"install the '{extra}' extra: pip install '.[{extra}]' in the judgeflow checkout"


def require(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise UserError(f"For {purpose}, {install_hint(extra)}")
