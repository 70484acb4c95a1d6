"""What every reader yields."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

Cells = dict[str, str]

HALF_A_PAIR = re.compile("[\ud800-\udfff]")  # left by a tweet cut in the middle of an emoji
DEEPEST = 100  # levels of nesting


@dataclass(slots=True)
class Record:
    cells: Cells
    """Under the file's own names."""
    parent: str = ""
    """The id of the post that this one answers, which may be in the same file."""
    may_repeat: bool = False
    """The platform hands out the same post more than once, and that is no error."""


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """Column names and labels are matched ignoring case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-\ufeff]+", "", name).casefold()


def cell(value: Any) -> str:
    """A value from JSON or from a data frame, as a table would have it."""
    if isinstance(value, str):
        return value if value.isascii() else HALF_A_PAIR.sub("\ufffd", value)
    if isinstance(value, list | dict | bool):
        return cell(json.dumps(value, ensure_ascii=False, default=str))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    text = "" if value is None else str(value)
    return "" if text in ("nan", "NaT", "<NA>") else text


def dig(item: Any, *path: str | int) -> Any:
    """The value at this path, or None if the path is not there."""
    for step in path:
        if isinstance(item, dict):
            item = item.get(step)
        elif isinstance(item, list) and isinstance(step, int) and step < len(item):
            item = item[step]
        else:
            return None
    return item


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def post(item: dict[str, Any], id: Any, text: Any, parent: Any = None, **about: Any) -> Record:
    """A platform's post, with the plain fields of `item`, such as a label that a user has added."""
    cells = {name: cell(v) for name, v in item.items() if not isinstance(v, list | dict | None)}
    for names, value in ((("id", "id_str"), id), (("text", "full_text"), text)):
        cells |= {name: cell(value) for name in names if name == names[0] or name in cells}
    cells |= {name: cell(value) for name, value in about.items() if value is not None}
    return Record(cells, cell(parent), may_repeat=True)
