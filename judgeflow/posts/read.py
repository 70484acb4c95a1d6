"""Read tweets to work on, and labelled rows to train on or to score."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import get_args

from judgeflow.errors import UserError
from judgeflow.posts.rows import LABEL, USUAL, Columns, Row, read_rows
from judgeflow.records import (
    LABELS,
    ROLES,
    Annotation,
    Label,
    Probabilities,
    Reference,
    Status,
    Tweet,
)

VOTE = re.compile(r"ann(\d+)label")
RECONSTRUCTION = re.compile(r"ann(\d+)implicit|recon(\d+)text")


def read_tweets(
    source: Path | Iterable[str], schemes: Collection[str], given: bool, columns: Columns = USUAL
) -> Iterator[Tweet]:
    """Stream tweets from a table or from texts. With `given`, each row must carry its label."""
    for row in read_rows(source, columns) if isinstance(source, Path) else _text_rows(source):
        text, scheme = row.text(), row.scheme(schemes)
        if given and text.strip():
            label, shares, _ = _labelling(row)
            yield Tweet(row.id, text, scheme, label, shares)
        else:
            yield Tweet(row.id, text, scheme)


def read_annotations(
    path: Path, columns: Columns = USUAL, need_text: bool = False, schemes: Collection[str] = ()
) -> list[Annotation]:
    """Rows to train on need their text; rows to score need their id."""
    annotations = []
    for row in read_rows(path, columns, need_id=not need_text):
        text = row.text(required=need_text)
        label, shares, votes = _labelling(row)
        if need_text and shares and not votes and not shares.agree_with(label):
            shares = None  # the label has been corrected, and it is the label that should be learnt
        annotations.append(
            Annotation(
                id=row.id,
                text=text,
                label=label,
                shares=shares,
                votes=votes,
                references=tuple(_references(row, label)),
                scheme=row.scheme(schemes) if schemes else None,
                candidates=tuple((row.get("candidates") or "").splitlines()),
                is_ours=_is_ours(row),
            )
        )
    return annotations


def whose_labels(path: Path, rows: Iterable[Annotation]) -> str | None:
    """A warning, if what is to stand for people's judgement is a model's."""
    if not any(row.is_ours for row in rows):
        return None
    return (
        f"{path} is judgeflow's own output: its labels and propositions are a model's predictions,"
        " not people's references, unless you have corrected them"
    )


def _is_ours(row: Row) -> bool:
    is_annotated = any(VOTE.fullmatch(name) or RECONSTRUCTION.fullmatch(name) for name in row.cells)
    has_status = row.get("status") in get_args(Status)
    return has_status and row.get("prob_none") is not None and not is_annotated


def _text_rows(texts: Iterable[str]) -> Iterator[Row]:
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise UserError(f"Text {number} is a {type(text).__name__}, not a string")
        yield Row("the texts", number, {"text": text}, id=str(number))


def _labelling(row: Row) -> tuple[Label, Probabilities | None, tuple[Label, ...]]:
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
