"""Write a run's files. Those of an earlier run stay whole until this one has ended."""

import csv
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO

from judgeflow.posts.write import COLUMNS, column_titles, defuse, prediction_row
from judgeflow.records import Detection
from judgeflow.report.page import run_page
from judgeflow.running.plan import Plan
from judgeflow.store.files import digest_files, replacing, write_stored
from judgeflow.store.info import RunInfo
from judgeflow.store.ownership import Place
from judgeflow.store.runs import INFO, JOURNAL, OUTPUTS, PREDICTIONS, REPORT, RESULTS, SETTINGS


class Writer:
    def __init__(
        self, journal: IO[str], results: IO[str], predictions: IO[str], others: Iterable[str]
    ) -> None:
        self._journal, self._results, self._predictions = journal, results, csv.writer(predictions)
        self._titles = column_titles(others)
        self._predictions.writerow([*COLUMNS, *map(defuse, self._titles.values())])

    def checkpoint(self, row: Detection) -> None:
        """Record how far a row has got, for `show` after an interruption."""
        self._journal.write(row.model_dump_json() + "\n")

    def add(self, row: Detection) -> None:
        self._results.write(_line(row))
        self._predictions.writerow(prediction_row(row, self._titles))


@contextmanager
def writing(place: Place, info: RunInfo, plan: Plan) -> Iterator[Writer]:
    """On a clean exit, put the rows in place, with `info` as it stands by then."""
    folder = place.folder
    folder.mkdir(parents=True, exist_ok=True)
    with (
        (folder / JOURNAL).open("w", buffering=1, encoding="utf-8") as journal,
        # Nameless, so that a killed run leaves no litter.
        TemporaryFile("w+", encoding="utf-8", newline="", dir=folder) as results,
        TemporaryFile("w+", encoding="utf-8", newline="", dir=folder) as predictions,
    ):
        journal.write(info.model_dump_json() + "\n")
        yield Writer(journal, results, predictions, plan.posts.column_names)
        place.make_room(plan.progress)
        for name, draft in ((RESULTS, results), (PREDICTIONS, predictions)):
            draft.seek(0)
            with replacing(folder / name) as file:
                shutil.copyfileobj(draft, file)
        results.seek(0)
        with replacing(folder / REPORT) as file:
            file.writelines(run_page(results, info.rows, plan.prompts.schemes, info))
    info.files = {name: digest_files([folder / name]) for name in OUTPUTS}
    info.files[SETTINGS] = place.put_settings(plan.settings_files(), plan.progress)
    write_stored(folder / INFO, info)
    (folder / JOURNAL).unlink(missing_ok=True)


def _line(row: Detection) -> str:
    """One line also for readers that split on Unicode's other line breaks."""
    line = row.model_dump_json()
    for mark in "\x85\u2028\u2029":
        line = line.replace(mark, f"\\u{ord(mark):04x}")
    return line + "\n"
