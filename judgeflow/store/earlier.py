"""The rows of the run that is being repeated: none comes back worse, or is worked out twice."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from judgeflow.records import Detection, Label, Result, Usage
from judgeflow.store.cache import Cache, Entry
from judgeflow.store.info import RunInfo
from judgeflow.store.runs import RESULTS, read_info

WORTH = {"unfinished": 0, "fallback": 1, "ok": 2}


class EarlierRows:
    def __init__(self, folder: Path | None, info: RunInfo, cache: Cache) -> None:
        """`folder` holds a run with the same settings as `info`."""
        self._path, self._cache = folder / RESULTS if folder else None, cache
        self._lines: Iterator[bytes] = iter(())
        self.models: dict[str, Usage] = {}
        """Those that answered then, if its rows are taken over."""
        old = read_info(folder) if folder and info.command == "run" else None
        if self._path and old and (old.version, old.posts) == (info.version, info.posts):
            self._lines = _lines_of(self._path)
            self.models = {
                name: Usage(served_by=each.served_by, cached=each.cached or each.requests)
                for name, each in old.models.items()
            }

    def next_if_settled(self, row: Detection) -> Result | None:
        """For each row in turn: the earlier one, if the same cached replies would give it again."""
        if not (line := next(self._lines, None)):
            return None
        old = Result.model_validate_json(line)
        is_same = (old.label, old.probabilities) == (row.label, row.probabilities)
        if not is_same or old.status != "ok" or old.original or row.original:
            return None
        return old if all(map(self._is_cached, old.requests)) else None

    def _is_cached(self, key: str) -> bool:
        return any(self._cache.get(name, Entry) for name in (f"reply:{key}:0", f"scores:{key}"))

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


def _lines_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from file


def _worth(row: Detection) -> tuple[int, bool]:
    return WORTH[row.status], isinstance(row, Result) and bool(row.candidates)


def _detected(row: Detection) -> Label:
    return (row.original or row).label
