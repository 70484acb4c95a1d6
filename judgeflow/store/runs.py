"""Find a run's folder, and read what it holds."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from pydantic import ValidationError

from judgeflow.errors import UserError
from judgeflow.records import Result
from judgeflow.store.cache import Cache, Entry
from judgeflow.store.files import read_stored
from judgeflow.store.info import RunInfo

RUNS = Path("runs")
RESULTS, PREDICTIONS, REPORT, INFO = "results.jsonl", "predictions.csv", "report.html", "run.json"
# Exists while a run is going, and after one is cut off: its run.json, then rows as they advance.
JOURNAL = "in-progress.jsonl"
SETTINGS = "settings"
OUTPUTS = (RESULTS, PREDICTIONS, REPORT)
WRITTEN = (*OUTPUTS, INFO, JOURNAL)
LATEST = "latest-run"


class Latest(Entry):
    """Where the last run went, so that `show` finds one that `-o` put elsewhere."""

    model: str = ""
    folder: Path


def check_not_input(source: Path, *outputs: Path) -> None:
    if any(output.exists() and output.samefile(source) for output in outputs):
        raise UserError(f"The output would overwrite the input {source}; send it elsewhere")


def latest_folder(cache: Path) -> Path:
    markers = [path for name in (INFO, JOURNAL) for path in RUNS.glob(f"*/{name}")]
    if cache.is_dir() and (latest := Cache(cache).get(LATEST, Latest)):
        markers += [path for name in (INFO, JOURNAL) if (path := latest.folder / name).exists()]
    if not markers:
        raise UserError("There is no run here yet: start one with `judgeflow run`, or use --run")
    return max(markers, key=lambda path: path.stat().st_mtime).parent


def cache_of(info: RunInfo, otherwise: Path) -> Path:
    return Path(info.cache) if Path(info.cache).is_dir() else otherwise


def read_journal_info(folder: Path) -> RunInfo | None:
    """Of the run that is going in this folder, or was cut off."""
    with suppress(OSError, ValidationError), (folder / JOURNAL).open("rb") as journal:
        return RunInfo.model_validate_json(journal.readline())
    return None


def read_info(folder: Path) -> RunInfo:
    if info := read_journal_info(folder):
        return info
    if not (folder / INFO).exists():
        raise UserError(f"There is no run in {folder}")
    return read_stored(folder / INFO, RunInfo)


def read_results(folder: Path, only: str | None = None) -> Iterator[Result]:
    """The rows, or `only` the one with this id. A cut-off run's rows come as far as they got."""
    fresh = {row.id: row for row in _rows(folder / JOURNAL, only, skip=1)}
    for row in _rows(folder / RESULTS, only):
        newer = fresh.pop(row.id, row)
        yield row if newer.status == "unfinished" and not newer.candidates else newer
    yield from fresh.values()


def _rows(path: Path, only: str | None, skip: int = 0) -> Iterator[Result]:
    needle = b"" if only is None else json.dumps(only, ensure_ascii=False).encode(errors="replace")
    with suppress(FileNotFoundError), path.open("rb") as file:
        for number, line in enumerate(islice(file, skip, None), 1):
            try:
                if needle in line and only in (None, (row := Result.model_validate_json(line)).id):
                    yield row
            except ValidationError:
                if path.name != JOURNAL:  # a kill can cut the journal's last line
                    raise UserError(
                        f"{path}, line {number}: damaged; run again to rewrite it"
                    ) from None
