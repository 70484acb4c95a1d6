"""Find a run's folder, and read what it holds."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

from pydantic import ValidationError

from judgeflow.cache import Cache, Entry
from judgeflow.errors import UserError
from judgeflow.outputs.info import RunInfo
from judgeflow.records import Result
from judgeflow.storage import read_stored

RUNS = Path("runs")
RESULTS, PREDICTIONS, REPORT, INFO = "results.jsonl", "predictions.csv", "report.html", "run.json"
# Exists while a run is going, and after one is cut off: its run.json, then rows as they advance.
JOURNAL = "in-progress.jsonl"
WRITTEN = (RESULTS, PREDICTIONS, REPORT, INFO, JOURNAL)
LATEST = "latest-run"


class Latest(Entry):
    """Where the last run went, so that `show` finds one that `-o` put elsewhere."""

    model: str = ""
    folder: Path


def choose_folder(source: Path, info: RunInfo) -> Path:
    """The folder of an earlier run like this one, or else the next free number."""
    for number in count(1):
        folder = RUNS / (source.stem if number == 1 else f"{source.stem}-{number}")
        if not any(folder.glob("[!.]*")):
            break
        with suppress(UserError):
            earlier = read_info(folder)
            if (earlier.input, earlier.settings) == (info.input, info.settings):
                break
    return folder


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


def read_info(folder: Path) -> RunInfo:
    with suppress(OSError, ValidationError), (folder / JOURNAL).open("rb") as journal:
        return RunInfo.model_validate_json(journal.readline())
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
