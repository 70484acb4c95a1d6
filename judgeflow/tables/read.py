"""Read tweets to work on, and labelled rows to train on or to score."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from judgeflow.errors import UserError
from judgeflow.records import (
    LABELS,
    ROLES,
    Annotation,
    Label,
    Probabilities,
    Reference,
    Tweet,
)
from judgeflow.tables.rows import LABEL, USUAL, Columns, Row, read_rows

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
            )
        )
    return annotations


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
