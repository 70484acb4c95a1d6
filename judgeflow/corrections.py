"""`corrections.csv`: what people have put right. A correction belongs to the post's text."""

import csv
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from io import StringIO
from pathlib import Path
from typing import Any, Self, TypeVar

from judgeflow.errors import UserError
from judgeflow.posts.read import is_test_row, read_training
from judgeflow.posts.record import key
from judgeflow.posts.rows import Columns, Row, plain_rows
from judgeflow.posts.write import defuse, undefuse
from judgeflow.progress import Progress
from judgeflow.records import ROLES, Annotation, Detection, Label, Original, Reference, Result

CORRECTIONS = Path("corrections.csv")
HEADER = ("id", "tweet_text", "label", "proposition", "note", "format")
FORMAT = "1"

AnyRow = TypeVar("AnyRow", bound=Detection)


def post_key(text: str) -> str:
    """Without what a spreadsheet or an editor changes on its own."""
    return " ".join(unicodedata.normalize("NFC", text).lstrip("'").split())


@dataclass(frozen=True)
class Correction:
    id: str
    text: str
    label: Label | None
    """None leaves the model's."""
    proposition: str | None
    note: str = ""
    others: dict[str, str] = field(default_factory=dict)
    """Columns that the user has added."""

    def label_over(self, theirs: Label) -> Label:
        if self.label:
            return self.label
        return "implicit_premise" if self.proposition and theirs == "none" else theirs


def read_corrections(path: Path = CORRECTIONS) -> list[Correction]:
    """Every row, in the file's order."""
    return [_correction(row) for row in plain_rows(path, Columns())] if path.exists() else []


def _correction(row: Row) -> Correction:
    if (row.get("format") or "").strip() not in ("", FORMAT, f"{FORMAT}.0"):
        raise UserError(f"{row.source} was written by a newer judgeflow; upgrade it")
    if row.get("label", "proposition") is None:
        raise row.missing("label or proposition", ("label", "proposition"))
    text, label = undefuse(row.text()), row.label("label")
    proposition = undefuse((row.get("proposition") or "").strip())
    if not text.strip() and (label or proposition):
        raise row.error("the text is blank, and a correction belongs to its post's text")
    ours = {key(name) for name in HEADER}
    others = {name: cell for name, cell in row.record.cells.items() if key(name) not in ours}
    id, note = (undefuse(row.get(name) or "") for name in ("id", "note"))
    return Correction(id, text, label, proposition or None, note, others)


def as_csv(corrections: Sequence[Correction]) -> str:
    others = list(dict.fromkeys(name for each in corrections for name in each.others))
    writer = csv.writer(table := StringIO())
    writer.writerow([*HEADER, *others])
    for each in corrections:
        ours = (each.id, each.text, each.label, each.proposition, each.note, FORMAT)
        theirs = (each.others.get(name, "") for name in others)
        writer.writerow([*(defuse(cell or "") for cell in ours), *theirs])
    return table.getvalue()


class Corrections:
    def __init__(self, corrections: Iterable[Correction]) -> None:
        """Of two for one post, the later wins."""
        self._by_post = {post_key(c.text): c for c in corrections if c.label or c.proposition}
        self.used: dict[str, Correction] = {}

    @classmethod
    def read(cls, *paths: Path) -> Self:
        return cls(each for path in paths for each in read_corrections(path))

    def __iter__(self) -> Iterator[Correction]:
        return iter(self._by_post.values())

    def __len__(self) -> int:
        return len(self._by_post)

    def of(self, text: str) -> Correction | None:
        return self._by_post.get(post_key(text)) if self._by_post else None

    def before_writing(self, row: Detection) -> Detection:
        """A label without a sentence asks the generator for one."""
        found = self.of(row.text)
        asks = found and found.label in ROLES and not found.proposition
        if not (found and asks):
            return row
        return row.model_copy(update={"label": found.label, "original": Original(label=row.label)})

    def apply(self, row: AnyRow) -> AnyRow:
        """The row as the file now has it, whatever it said when the row was last corrected."""
        row = uncorrected(row)
        if not (found := self.of(row.text)):
            return row
        self.used[post_key(row.text)] = found
        written = row.proposition if isinstance(row, Result) else None
        label = found.label_over(row.label)
        theirs = Original(label=label, proposition=written, doubts=row.doubts)
        if label == "none" or found.proposition:
            theirs = Original(
                label=label, proposition=found.proposition if label in ROLES else None
            )
        original = Original(label=row.label, proposition=written, doubts=row.doubts)
        marks = {"corrected": True, "original": original}
        return row.model_copy(update=_answer(row, theirs) | marks)

    def teach(self, rows: Sequence[Annotation]) -> list[Annotation]:
        """These rows as corrected, and then the corrected posts that they lack."""
        known = {post_key(row.text) for row in rows}
        new = [Annotation(c.id, c.text, "none") for k, c in self._by_post.items() if k not in known]
        return [_taught(row, self.of(row.text)) for row in (*rows, *new)]


def uncorrected(row: AnyRow) -> AnyRow:
    if not row.original:
        return row
    # After `before_writing` the label alone has been changed.
    answer = _answer(row, row.original) if row.corrected else {"label": row.original.label}
    return row.model_copy(update=answer | {"corrected": False, "original": None})


def _answer(row: Detection, answer: Original) -> dict[str, Any]:
    fields = type(row).model_fields
    return {name: value for name, value in answer if name in fields}


def _taught(row: Annotation, correction: Correction | None) -> Annotation:
    if not correction:
        return row
    label = correction.label_over(row.label)
    references = row.references if label == row.label != "none" else ()
    if correction.proposition and label in ROLES:
        references = (Reference(correction.proposition, ROLES[label]),)
    return replace(row, label=label, shares=None, votes=(), references=references)


def read_corrected(
    path: Path,
    with_corrections: bool,
    columns: Columns,
    schemes: Collection[str],
    progress: Progress,
) -> list[Annotation]:
    """The rows to learn from. `path` may be the corrections themselves, whose ids can repeat."""
    if path.name == CORRECTIONS.name and path.exists():
        return Corrections.read(path).teach([])
    rows = read_training(path, columns, schemes, progress)
    if not with_corrections:
        return rows
    if not CORRECTIONS.exists():
        raise UserError(f"There is no {CORRECTIONS} in this folder; `judgeflow review` writes one")
    held_back = {post_key(row.text()) for row in plain_rows(path, columns) if is_test_row(row)}
    kept = (each for each in read_corrections() if post_key(each.text) not in held_back)
    return Corrections(kept).teach(rows)
