"""The rows of `predictions.csv`."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from judgeflow.posts.record import key
from judgeflow.records import Detection, Result

COLUMNS = (
    *("id", "tweet_text", "label", "prob_none", "prob_premise", "prob_conclusion"),
    *("proposition", "scheme", "status", "generator", "judge"),
    *("doubts", "context", "corrected", "model_label", "model_proposition"),
)
OURS = {key(name) for name in (*COLUMNS, "text", "candidates")}  # with those of results.jsonl
FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")


def defuse(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if FORMULA.match(cell) else cell


def undefuse(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def column_titles(names: Iterable[str]) -> dict[str, str]:
    """For each of the input's other columns, its name beside ours."""
    taken, titles = set(OURS), {}
    for name in names:
        title = name
        while key(title) in taken:
            title = f"input_{title}"
        taken.add(key(title))
        titles[name] = title
    return titles


def flat_row(row: Detection, titles: Mapping[str, str]) -> dict[str, Any]:
    proposition = generator = judge = None
    if isinstance(row, Result):
        proposition, generator, judge = row.proposition, row.generator, row.judged_by
    values = (
        *(row.id, row.text, row.label, *row.probabilities.as_tuple(), proposition, row.scheme),
        *(row.status, generator, judge, "; ".join(row.doubts), row.context),
        "yes" if row.corrected else None,
        *((row.original.label, row.original.proposition) if row.original else (None, None)),
    )
    theirs = {title: row.columns.get(name) for name, title in titles.items()}
    return dict(zip(COLUMNS, values, strict=True)) | theirs


def prediction_row(row: Detection, titles: Mapping[str, str]) -> list[str]:
    values = flat_row(row, titles).values()
    return [f"{each:.6f}" if isinstance(each, float) else defuse(each or "") for each in values]
