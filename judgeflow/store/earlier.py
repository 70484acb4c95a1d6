"""The rows of the run that is being repeated, so that none comes back worse."""

from functools import cached_property
from pathlib import Path

from judgeflow.records import Detection, Label, Result
from judgeflow.store.runs import RESULTS

WORTH = {"unfinished": 0, "fallback": 1, "ok": 2}


class EarlierRows:
    def __init__(self, folder: Path | None) -> None:
        """`folder` holds a run with the same settings."""
        self._path = folder / RESULTS if folder else None

    def or_better(self, row: Detection) -> Detection:
        """The earlier row, if it got further than this one did."""
        if row.status == "ok" or not self._path or row.id not in self._offsets:
            return row
        with self._path.open("rb") as file:
            file.seek(self._offsets[row.id])
            old = type(row).model_validate_json(file.readline())
        is_unlabelled = row.status == "unfinished" and not (
            isinstance(row, Result) and row.fallbacks
        )
        is_same = old.text == row.text and (_detected(old) == _detected(row) or is_unlabelled)
        if is_same and old.context == row.context and _worth(old) > _worth(row):
            return old.model_copy(update={"columns": row.columns})
        return row

    @cached_property
    def _offsets(self) -> dict[str, int]:
        offsets, at = {}, 0
        if self._path:
            with self._path.open("rb") as file:
                for line in file:
                    offsets[Detection.model_validate_json(line).id] = at
                    at += len(line)
        return offsets


def _worth(row: Detection) -> tuple[int, bool]:
    return WORTH[row.status], isinstance(row, Result) and bool(row.candidates)


def _detected(row: Detection) -> Label:
    return (row.original or row).label
