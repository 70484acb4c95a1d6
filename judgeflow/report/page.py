"""Write the pages. Rows travel as JSON, which the script shows as text and never as markup."""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from jinja2 import Template

from judgeflow.posts.about import about
from judgeflow.reconstruct.schemes import Scheme
from judgeflow.store.info import RunInfo

MOST_ROWS = 20_000
ASSETS = Path(__file__).with_name("assets")


def page(scripts: Iterable[str], facts: Mapping[str, Any], rows: Iterable[str]) -> Iterator[str]:
    """`scripts` follow those that all pages share, and `rows` are JSON already."""

    def asset(name: str) -> str:
        return (ASSETS / name).read_text("utf-8")

    script = "\n".join(asset(f"{name}.js") for name in ("common", "list", *scripts))
    template: Template = Template(asset("page.html"))
    return template.generate(
        style=asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        is_served=facts.get("review"),
        about=_inert(json.dumps(facts)),
        rows=map(_inert, islice(rows, MOST_ROWS)),
    )


def run_page(
    rows: Iterable[str],
    total: int,
    schemes: Mapping[str, Scheme],
    info: RunInfo | None = None,
    scores: dict[str, Any] | None = None,
    is_review: bool = False,
) -> Iterator[str]:
    """`rows` are lines of `results.jsonl`. A page has a run's `info`, or `scores`."""
    run = None
    if info:  # a report gets passed on, and its reader has no use for our folders
        names = ", ".join(Path(line).name for line in (info.input or "texts").splitlines())
        run = info.model_dump(mode="json", exclude={"cache", "settings"}) | {"input": names}
    facts = {
        "total": total,
        "run": run,
        "scores": scores,
        "schemes": {name: scheme.model_dump() for name, scheme in schemes.items()},
        "review": is_review,
    }
    return page(["overview", "report", *["review"] * is_review], facts, map(public_row, rows))


def public_row(line: str) -> str:
    """Of the user's other columns, which may be private, only what is on the post itself."""
    if '"columns":{}' in line:
        return line
    row = json.loads(line)
    known = about(row.pop("columns", {}))
    return json.dumps(row | {name: known.get(name) for name in ("link", "author", "date")})


def _inert(json_text: str) -> str:
    """The same JSON, unable to end the script element that holds it."""
    return json_text.replace("<", "\\u003c")
