"""Settings from the command line, laid over those of a file."""

import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from judgeflow.errors import UserError


def merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for name, value in over.items():
        both_tables = isinstance(value, Mapping) and isinstance(base.get(name), Mapping)
        result[name] = merged(base[name], value) if both_tables else value
    return result


def overrides(assignments: Iterable[str] | None = None, **options: Any) -> dict[str, Any]:
    """Each `--set KEY=VALUE`, and over those the options that were given."""
    result: dict[str, Any] = {}
    for assignment in assignments or ():
        result = merged(result, _parse(assignment))
    for name, value in options.items():
        if name in ("generator", "judge"):
            value = {"models": value if isinstance(value, str) else list(value)} if value else None
        if value is not None and value is not False:
            result = merged(result, {name: value})
    return result


def _parse(assignment: str) -> dict[str, Any]:
    """The value is TOML, or else plain text, as a shell has taken its quotes."""
    key, is_pair, text = assignment.partition("=")
    value: Any = text
    with suppress(tomllib.TOMLDecodeError):
        value = tomllib.loads(f"value = {text}")["value"]
    with suppress(tomllib.TOMLDecodeError):
        if is_pair:
            return _with_leaf(tomllib.loads(f"{key} = 0"), value)
    raise UserError("--set takes KEY=VALUE, such as generator.plain_samples=8")


def _with_leaf(table: dict[str, Any], value: Any) -> dict[str, Any]:
    return {k: _with_leaf(v, value) if isinstance(v, dict) else value for k, v in table.items()}
