"""Read labelled rows, to train on or to score."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from judgeflow.posts.rows import LABEL, USUAL, Columns, Row, read_rows
from judgeflow.progress import SILENT, Progress
from judgeflow.records import (
    LABELS,
    ROLES,
    Annotation,
    Label,
    Probabilities,
    Reference,
)

VOTE = re.compile(r"ann(\d+)label")
TEST_SPLIT = re.compile(r"test|blind|held.?out|^\s*eval", re.IGNORECASE)
RECONSTRUCTION = re.compile(r"ann(\d+)implicit|recon(\d+)text")


def read_annotations(path: Path, columns: Columns = USUAL) -> list[Annotation]:
    """Gold to score against."""
    return [_annotation(row) for row in read_rows(path, columns, need_id=True)]


def read_predictions(path: Path) -> list[Annotation]:
    """What a system said: for a row that someone has corrected, the model's own answer."""
    return [_annotation(_as_said(row.as_predicted())) for row in read_rows(path, need_id=True)]


def _as_said(row: Row) -> Row:
    if not (row.is_ours and row.get("corrected") == "yes" and row.get("model_label")):
        return row
    said = {name: row.get(f"model_{name}") or "" for name in ("label", "proposition")}
    return replace(row, cells=row.cells | said)


def read_training(
    path: Path, columns: Columns = USUAL, schemes: Collection[str] = (), progress: Progress = SILENT
) -> list[Annotation]:
    """The rows to learn from: never those that the file marks as its test split."""
    annotations, left_out = [], 0
    for row in read_rows(path, columns):
        if is_test_row(row):
            left_out += 1
            continue
        scheme = row.scheme(schemes) if schemes else None
        each = replace(_annotation(row), text=row.text(), scheme=scheme)
        # Where the label has been corrected, it is the label that should be learnt.
        is_corrected = each.shares and not each.votes and not each.shares.agree_with(each.label)
        annotations.append(replace(each, shares=None) if is_corrected else each)
    if left_out:
        progress.note(f"Left out the test split of {path}: {left_out:,} rows")
    if warning := whose_labels(path, annotations):
        progress.warn(warning)
    return annotations


def is_test_row(row: Row) -> bool:
    return bool(TEST_SPLIT.search(row.get("split", "partition", "subset") or ""))


def _annotation(row: Row) -> Annotation:
    label, shares, votes = labelling(row)
    return Annotation(
        id=row.id,
        text=row.text(required=False),
        label=label,
        shares=shares,
        votes=votes,
        references=tuple(_references(row, label)),
        candidates=tuple((row.get("candidates") or "").splitlines()),
        is_ours=row.is_ours and (not votes or bool(row.get("proposition"))),
        is_corrected=row.is_ours and row.get("corrected") == "yes",
    )


def whose_labels(path: Path, rows: Iterable[Annotation]) -> str | None:
    """A warning, if what is to stand for people's judgement is a model's."""
    if not any(row.is_ours for row in rows):
        return None
    return (
        f"{path} is judgeflow's own output: its labels and propositions are a model's predictions,"
        " not people's references, unless you have corrected them"
    )


def labelling(row: Row) -> tuple[Label, Probabilities | None, tuple[Label, ...]]:
    votes = tuple(vote for name in row.cells if VOTE.fullmatch(name) and (vote := row.label(name)))
    if votes:
        shares: Probabilities | None = Probabilities.of(
            *(votes.count(label) / len(votes) for label in LABELS)
        )
    else:
        shares = row.probabilities()
    # Votes can tie, so the file's own majority wins over a recount.
    if label := row.label(*LABEL) or (shares.label() if shares else None):
        return label, shares, votes
    if row.get(*LABEL, "ann1_label", "prob_none") is None:
        raise row.missing("label", (*LABEL, "ann1_label", "prob_none"))
    raise row.error("the label is blank")


def _references(row: Row, label: Label) -> Iterator[Reference]:
    for name, cell in row.cells.items():
        if (match := RECONSTRUCTION.fullmatch(name)) and cell.strip():
            vote = row.label(f"ann{match[1] or match[2]}_label") or label
            yield Reference(cell.strip(), ROLES.get(vote))
    if text := (row.get("proposition", "implicit_text", "reconstruction") or "").strip():
        yield Reference(text, ROLES.get(label))
