"""What the cells of a row mean, and what makes a row invalid."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from judgeflow.errors import UserError
from judgeflow.posts.formats import IN_MEMORY, Input, read_records
from judgeflow.posts.record import Cells, Record, key
from judgeflow.posts.write import OURS, undefuse
from judgeflow.records import LABELS, Label, Probabilities, Status

MAX_TEXT = 10_000
TEXT = ("tweet_text", "full_text", "text", "tweet")
ID = ("id_str", "id", "tweet_id")
LABEL = ("majority_label", "majority_vote", "label")
PROBABILITIES = ("prob_none", "prob_premise", "prob_conclusion")
ROUNDED = re.compile(r"\d[.,]\d+e\+?\d+|\de\+\d+|\d{16,}\.0", re.IGNORECASE)
SPELLINGS: dict[str, Label] = {
    key(spelling): label for label in LABELS for spelling in (label, label.split("_")[-1])
}
STATUSES = get_args(Status)
USED = {"context"}
USED_IF_GIVEN = USED | {key(name) for name in ("label", "scheme", *PROBABILITIES)}


@dataclass(frozen=True)
class Columns:
    """Columns that the user has named, in place of the usual names."""

    text: str | None = None
    id: str | None = None

    @property
    def text_names(self) -> tuple[str, ...]:
        return (self.text,) if self.text else TEXT

    @property
    def id_names(self) -> tuple[str, ...]:
        return (self.id,) if self.id else ID


USUAL = Columns()


@dataclass(slots=True)
class Row:
    source: str
    number: int
    record: Record
    cells: Cells
    """The record's, by `key`."""
    columns: Columns = USUAL
    id: str = ""

    @property
    def is_ours(self) -> bool:
        """It is from a `predictions.csv` or a `results.jsonl`, perhaps edited since."""
        return self.cells.get("status") in STATUSES and "probnone" in self.cells

    def as_predicted(self) -> "Row":
        """Without the input's columns, where gold labels would pass for the prediction."""
        if not self.is_ours:
            return self
        return replace(self, cells={name: c for name, c in self.cells.items() if name in OURS})

    def other_columns(self, labels_used: bool) -> Cells:
        used = OURS if self.is_ours else USED_IF_GIVEN if labels_used else USED
        copies = {key(name) for name in (*self.columns.text_names, *self.columns.id_names, "body")}
        ours = (self.text(), self.get(*self.columns.id_names))
        return {
            name: cell
            for name, cell in self.record.cells.items()
            if key(name) not in used and not (key(name) in copies and cell in ours)
        }

    def error(self, problem: str) -> UserError:
        return UserError(f"{self.source}, row {self.number}: {problem}")

    def missing(self, what: str, names: tuple[str, ...], advice: str = "") -> UserError:
        found = ", ".join(name[:30] for name in list(self.record.cells)[:12])
        return self.error(
            f"no {what} column: looked for {', '.join(names)} and found {found}{advice}"
        )

    def get(self, *names: str) -> str | None:
        """The cell under the first of these names that the file has."""
        for name in names:
            if (cell := self.cells.get(key(name))) is not None:
                return cell
        return None

    def text(self, required: bool = True) -> str:
        text = self.get(*self.columns.text_names)
        if text is None and required:
            raise self.missing("text", self.columns.text_names, "; name it with --text-column")
        if text and len(text) > MAX_TEXT:
            raise self.error(f"the text has {len(text):,} characters; the limit is {MAX_TEXT:,}")
        return text or ""

    def label(self, *names: str) -> Label | None:
        """The first filled cell among these columns."""
        for name in names:
            if cell := (self.get(name) or "").strip():
                if key(cell) not in SPELLINGS:
                    raise self.error(
                        f"unknown label '{cell[:40]}'; use none, premise or conclusion"
                    )
                return SPELLINGS[key(cell)]
        return None

    def probabilities(self) -> Probabilities | None:
        cells = [
            (self.get(name, name.replace("_", "_implicit_")) or "").strip()
            for name in PROBABILITIES
        ]
        if not any(cells):
            return None
        try:
            shares = [
                float(cell.replace(",", ".").rstrip("%")) / (100 if cell.endswith("%") else 1)
                for cell in cells
            ]
        except ValueError:
            shares = []
        if not (0.97 < (total := sum(shares)) < 1.03 and min(shares) >= 0):
            raise self.error(f"{', '.join(PROBABILITIES)} must be three numbers that add up to 1")
        return Probabilities.of(*(shares if abs(total - 1) < 1e-9 else (s / total for s in shares)))

    def scheme(self, known: Collection[str]) -> str | None:
        cell = (self.get("scheme") or "").strip()
        for scheme in known if cell else ():
            if key(scheme) == key(cell):
                return scheme
        if cell:
            raise self.error(f"unknown scheme '{cell[:40]}'; the schemes are {', '.join(known)}")
        return None


def plain_rows(given: Input, columns: Columns = USUAL) -> Iterator[Row]:
    """Stream the rows of a table, whatever their ids."""
    names = (*columns.text_names, *columns.id_names, *LABEL, *PROBABILITIES, "proposition")
    source = str(given) if isinstance(given, Path) else IN_MEMORY
    for number, record in read_records(given, {key(n) for n in names}, columns.text_names[0]):
        yield _row(source, number, record, columns)


def read_rows(given: Input, columns: Columns = USUAL, need_id: bool = False) -> Iterator[Row]:
    """Stream the rows of a table, each with a unique id. Without an id column they count from 1."""
    seen: dict[str, tuple[int, int]] = {}
    for row in plain_rows(given, columns):
        cell = row.id if row.id else row.get(*columns.id_names)
        if cell is None and (need_id or columns.id):
            raise row.missing("id", columns.id_names, "; name it with --id-column")
        row.id = str(len(seen) + 1) if cell is None else cell.strip()
        if not row.id:
            raise row.error("the id is blank")
        if ROUNDED.fullmatch(row.id):
            raise row.error(
                f"the id {row.id} has been rounded by a spreadsheet; export the ids again as text"
            )
        if row.id.endswith(".0") and row.id[:-2].isdigit():  # pandas made the column floats
            row.id = row.id[:-2]
        content = hash(row.get(*columns.text_names))
        if first := seen.get(row.id):
            if row.record.may_repeat and first[1] == content:
                continue
            raise row.error(f"duplicate id {row.id[:40]}, first used in row {first[0]}")
        seen[row.id] = row.number, content
        yield row
    if not seen and isinstance(given, Path):
        raise UserError(f"{given} has no rows (a table needs a header, such as id,tweet_text)")


def _row(source: str, number: int, record: Record, columns: Columns) -> Row:
    row = Row(source, number, record, {key(n): c for n, c in record.cells.items()}, columns)
    if row.is_ours:
        if "candidates" not in row.cells:  # a table, so its formulas were defused
            record.cells = {undefuse(name): undefuse(cell) for name, cell in record.cells.items()}
            row.cells = {key(name): cell for name, cell in record.cells.items()}
        row.id = "" if columns.id else row.cells.get("id", "")
    return row
