"""A run under review. The file is the only record: each change reads it and writes it."""

from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from judgeflow.corrections import (
    CORRECTIONS,
    Correction,
    Corrections,
    as_csv,
    post_key,
    read_corrections,
)
from judgeflow.errors import UserError
from judgeflow.records import Label, Result
from judgeflow.report.page import MOST_ROWS
from judgeflow.store.files import replacing
from judgeflow.store.locks import waiting_lock
from judgeflow.store.runs import read_results


@dataclass(frozen=True)
class Change:
    before: Correction | None
    after: Correction


class Review:
    def __init__(self, folder: Path, locks: Path) -> None:
        self._rows = {row.id: row for row in islice(read_results(folder), MOST_ROWS)}
        self._path, self._locks = CORRECTIONS.resolve(), locks.resolve()
        self._changes: list[Change] = []
        read_corrections(self._path)  # a fault in it shows now, not with the first change

    def rows(self, text: str | None = None) -> list[Result]:
        """All as corrected, or those of this post."""
        corrections, wanted = Corrections.read(self._path), text and post_key(text)
        rows = (r for r in self._rows.values() if text is None or post_key(r.text) == wanted)
        return [corrections.apply(row) for row in rows]

    def correct(self, id: str, label: Label, proposition: str | None) -> list[Result]:
        if not (row := self._rows.get(id)) or not row.text.strip():
            raise UserError("The run has no such post")
        sentence = " ".join((proposition or "").split()) if label != "none" else ""
        with waiting_lock(self._locks, str(self._path)):
            table, at = self._find(row.text)
            before = None if at is None else table[at]
            after = before or Correction(row.id, row.text, None, None)
            after = replace(after, label=label, proposition=sentence or None)
            self._write(table, at, after)
        self._changes.append(Change(before, after))
        return self.rows(row.text)

    def undo(self) -> list[Result]:
        if not self._changes:
            raise UserError("There is nothing to undo")
        change = self._changes[-1]
        with waiting_lock(self._locks, str(self._path)):
            table, at = self._find(change.after.text)
            if at is None or _answer(table[at]) != _answer(change.after):
                self._changes.pop()
                raise UserError(f"That row of {CORRECTIONS} has been edited since, so it stays")
            label, proposition = _answer(change.before)
            restored = replace(table[at], label=label, proposition=proposition)
            has_notes = restored.note or any(restored.others.values())
            self._write(table, at, restored if change.before or has_notes else None)
        self._changes.pop()
        return self.rows(change.after.text)

    def _find(self, text: str) -> tuple[list[Correction], int | None]:
        table, wanted = read_corrections(self._path), post_key(text)
        return table, max(
            (i for i, c in enumerate(table) if post_key(c.text) == wanted), default=None
        )

    def _write(self, table: list[Correction], at: int | None, new: Correction | None) -> None:
        at = len(table) if at is None else at
        with replacing(self._path) as file:
            file.write(as_csv([*table[:at], *([new] if new else []), *table[at + 1 :]]))


def _answer(correction: Correction | None) -> tuple[Label | None, str | None]:
    return (correction.label, correction.proposition) if correction else (None, None)
