"""Read predictions and gold by their ids, and check that the ids mean the same posts."""

import re
from pathlib import Path

from judgeflow.errors import UserError
from judgeflow.posts.read import read_annotations, read_predictions, whose_labels
from judgeflow.posts.rows import Columns
from judgeflow.progress import Progress
from judgeflow.records import Annotation
from judgeflow.store.runs import RESULTS
from judgeflow.text import own_words

Table = dict[str, Annotation]


def source_of(predictions: Path) -> Path:
    return predictions / RESULTS if predictions.is_dir() else predictions


def read_gold(path: Path, columns: Columns, progress: Progress) -> Table:
    rows = read_annotations(path, columns)
    if warning := whose_labels(path, rows):
        progress.warn(warning)
    return {row.id: row for row in rows}


def read_system(path: Path, progress: Progress) -> Table:
    rows = read_predictions(source_of(path))
    if corrected := sum(row.is_corrected for row in rows):
        progress.warn(f"{path}: {corrected:,} corrected rows are scored as the model gave them")
    return {row.id: row for row in rows}


def check_same_posts(source: Path, predicted: Table, gold: Path, golden: Table) -> None:
    """Two files that both count from 1 share their ids, whatever they hold."""
    pairs = [(predicted[name], row) for name, row in golden.items() if name in predicted]
    if not pairs:
        raise UserError(
            f"{source} and {gold} have no id in common (their first are"
            f" {next(iter(predicted))} and {next(iter(golden))})"
        )
    if differing := [pair for pair in pairs if _differ(pair[0].text, pair[1].text)]:
        ours, theirs = differing[0]
        raise UserError(
            f"{source} and {gold} give the same id to different posts ({len(differing):,}"
            f' of {len(pairs):,}). Id {ours.id} is "{ours.text[:100]}" in the first, and'
            f' "{theirs.text[:100]}" in the second'
        )


def _differ(one: str, other: str) -> bool:
    """In more than links, handles, case, punctuation and emoji, which tools rewrite."""

    def letters(text: str) -> str:
        return re.sub(r"@\w+|[\W_]", "", own_words(text).casefold())

    return one != other and bool(one.strip() and other.strip()) and letters(one) != letters(other)
