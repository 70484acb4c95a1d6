"""`run.json`: what was run, who answered, and what it cost."""

from collections import Counter
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from judgeflow.records import Detection, DetectorInfo, Result, Usage

MOST_REASONS = 50  # a host can put something new in every message


class Counts(BaseModel):
    """Rows, by several keys."""

    labels: Counter[str] = Counter()
    status: Counter[str] = Counter()
    schemes: Counter[str] = Counter()
    generators: Counter[str] = Counter()
    judges: Counter[str] = Counter()
    fallbacks: Counter[str] = Counter()
    doubted: int = 0
    corrected: int = 0

    def add(self, row: Detection) -> None:
        self.labels[row.label] += 1
        self.status[row.status] += 1
        self.doubted += bool(row.doubts)
        self.corrected += row.corrected
        if not isinstance(row, Result):
            return
        if row.generator:
            self.generators[row.generator] += 1
            self.schemes[row.scheme or "no scheme"] += 1
        if row.judged_by:
            self.judges[row.judged_by] += 1
        for cause in {f"{each.model}: {each.reason}" for each in row.fallbacks}:
            listed = cause in self.fallbacks or len(self.fallbacks) < MOST_REASONS
            self.fallbacks[cause if listed else "other reasons"] += 1


class RunInfo(BaseModel):
    format: Literal[1] = 1
    version: str
    command: Literal["run", "detect"]
    input: str | None
    """The files' paths, one a line."""
    rows: int
    posts: str = ""
    """Their digest."""
    settings: dict[str, Any]
    """Whatever shapes the results. A run with other settings gets another folder."""
    detector: DetectorInfo
    notes: list[str]
    cache: str
    counts: Counts = Counts()
    models: dict[str, Usage] = {}
    cost: float = 0.0
    stopped: str | None = None
    started: datetime
    finished: datetime | None = None
    seconds: float | None = None
    files: dict[str, str] = {}
    """The digests of the other files as they were written, to tell if the user has edited one."""
