"""Write the page. Rows travel as JSON, which the script shows as text and never as markup."""

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from jinja2 import Template

from judgeflow.posts.record import key
from judgeflow.reconstruct.schemes import Scheme
from judgeflow.store.files import replacing

MOST_ROWS = 20_000
SHOWN = {
    "link": ("url", "link", "tweeturl", "posturl", "permalink"),
    "author": ("author", "username", "screenname", "author.username", "from"),
    "date": ("date", "createdat", "timestamp", "published"),
}


def write_page(
    path: Path,
    rows: Iterable[str],
    total: int,
    schemes: Mapping[str, Scheme],
    run: dict[str, Any] | None = None,
    scores: dict[str, Any] | None = None,
) -> None:
    """`rows` are lines of `results.jsonl`. A page has a `run`, `scores`, or both."""
    template, style, script = (
        Path(__file__).with_name(f"page.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    )
    if run:  # a report gets passed on, and its reader has no use for our folders
        names = ", ".join(Path(line).name for line in (run["input"] or "texts").splitlines())
        run = run | {"input": names, "cache": None, "settings": None}
    about = {
        "total": total,
        "run": run,
        "scores": scores,
        "schemes": {name: scheme.model_dump() for name, scheme in schemes.items()},
    }
    page = Template(template).generate(
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        about=_inert(json.dumps(about)),
        rows=(_inert(_public(row)) for row in islice(rows, MOST_ROWS)),
    )
    with replacing(path) as file:
        file.writelines(page)


def _public(line: str) -> str:
    """Of the user's other columns, which may be private, only what is on the post itself."""
    if '"columns":{}' in line:
        return line
    row = json.loads(line)
    cells = {key(name): cell for name, cell in row.pop("columns", {}).items()}
    for field, names in SHOWN.items():
        row[field] = next((cells[name] for name in names if cells.get(name)), None)
    return json.dumps(row)


def _inert(json_text: str) -> str:
    """The same JSON, unable to end the script element that holds it."""
    return json_text.replace("<", "\\u003c")
