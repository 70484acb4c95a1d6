"""One `run` or `detect`: check everything, say what will happen, do it, and write it down."""

from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import judgeflow
from judgeflow.cache import Cache
from judgeflow.concurrency import block_on
from judgeflow.config import Config
from judgeflow.detect.cluster import on_cluster
from judgeflow.detect.detector import Detector
from judgeflow.detect.labelling import Labeller
from judgeflow.errors import UserError
from judgeflow.llm.roster import Roster
from judgeflow.opening import opening_lines
from judgeflow.outputs import folder as folders
from judgeflow.outputs.info import DetectorInfo, RunInfo
from judgeflow.outputs.writer import Writer, writing
from judgeflow.pipeline import flow
from judgeflow.progress import Progress
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.reconstruct.reconstructor import Reconstructor
from judgeflow.reconstruct.rehearsal import Rehearsal
from judgeflow.records import Detection, Tweet
from judgeflow.tables.read import read_tweets
from judgeflow.tables.rows import USUAL, Columns


@dataclass(frozen=True)
class Options:
    source: Path | list[str]
    config: Config
    output: Path | None = None
    detector: str | None = None
    columns: Columns = USUAL
    command: Literal["run", "detect"] = "run"
    offline: bool = False
    every_tweet: bool = False
    limit: int | None = None
    dry_run: bool = False
    dask: str | None = None


class Job:
    def __init__(self, options: Options, progress: Progress) -> None:
        """Reads the whole input and every setting, so that a mistake costs nothing."""
        started, config = datetime.now(UTC), options.config
        if options.limit is not None and options.limit < 1:
            raise UserError("The limit must be 1 or more")
        self._options, self._progress = options, progress
        self._detector = None if options.detector == "given" else Detector(options.detector)
        self._prompts = Prompts(config)
        rows = sum(1 for _ in self._tweets())
        self._cache = Cache(config.cache)
        self._roster = Roster(config, self._cache, progress, options.offline, options.dry_run)
        self._task2 = None
        if options.command == "run":
            kind = Rehearsal if options.dry_run else Reconstructor
            self._task2 = kind(config, self._prompts, self._roster, options.every_tweet)
        self.info = self._describe(rows, started)
        self.folder = self._choose_folder()
        self._writer: Writer | None = None

    def run(self, on_row: Callable[[Detection], None]) -> None:
        """`on_row` gets the finished rows in the input's order."""
        for line in (f"Detector: {self.info.detector.description}", *self.info.notes):
            self._progress.note(line)
        self._progress.update("Tweets", 0, self.info.rows)
        try:
            block_on(self._run(on_row))
        finally:
            self._cache.close()

    async def _run(self, on_row: Callable[[Detection], None]) -> None:
        def emit(row: Detection) -> None:
            if self._writer:
                self._writer.add(row)
            on_row(row)

        info, labeller = self.info, Labeller(self._detector, self._cache)
        async with AsyncExitStack() as stack:
            stack.callback(self._cache.close)  # each thread has its own connection
            stack.push_async_callback(self._roster.close)
            if self._detector and (address := self._options.dask):
                await stack.enter_async_context(on_cluster(labeller, self._detector, address))
            if self.folder:
                self._writer = stack.enter_context(
                    writing(self.folder, info, self._prompts.schemes)
                )
                self._cache.put({folders.LATEST: folders.Latest(folder=self.folder.resolve())})
            await flow(self._tweets(), labeller, self._finish, emit)
            info.models = self._roster.usage()
            info.cost = sum(usage.cost or 0 for usage in info.models.values())
            info.stopped = self._roster.budget.stopped
            info.finished = datetime.now(UTC)
            info.seconds = round((info.finished - info.started).total_seconds(), 3)

    async def _finish(self, row: Detection) -> Detection:
        if self._task2:
            row = await self._task2.reconstruct(row, self._checkpoint)
        self._checkpoint(row)
        self.info.counts.add(row)
        self._progress.update("Tweets", self.info.counts.status.total(), self.info.rows)
        return row

    def _checkpoint(self, row: Detection) -> None:
        if self._writer:
            self._writer.checkpoint(row)

    def _tweets(self) -> Iterator[Tweet]:
        options, given = self._options, self._detector is None
        tweets = read_tweets(options.source, self._prompts.schemes, given, options.columns)
        return islice(tweets, options.limit)

    def _choose_folder(self) -> Path | None:
        source, folder = self._options.source, self._options.output
        if isinstance(source, Path):
            folder = folder or folders.choose_folder(source, self.info)
            folders.check_not_input(source, folder, *(folder / name for name in folders.WRITTEN))
        return None if self._options.dry_run else folder

    def _describe(self, rows: int, started: datetime) -> RunInfo:
        options, detector, task2 = self._options, self._detector, self._task2
        about = DetectorInfo(name="given", description="the labels given in the file")
        if detector:
            threshold = detector.manifest.threshold
            about = DetectorInfo(
                name=detector.name, description=detector.describe(), threshold=threshold
            )
        settings: dict[str, Any] = {
            "detector": detector.id if detector else "given",
            "threshold": about.threshold,
            "columns": vars(options.columns),
            "limit": options.limit,
        }
        notes = []
        if task2:
            settings |= {"all": options.every_tweet, "prompts": self._prompts.identity()}
            for role, chain in (("generator", task2.generators), ("judge", task2.judges)):
                settings[role] = getattr(options.config, role).model_dump() | {
                    "models": [model.name for model in chain.models],
                    "hosts": [model.sender.host.identity for model in chain.models],
                }
            notes = list(opening_lines(task2.generators, task2.judges, self._roster.budget.cap))
        return RunInfo(
            version=judgeflow.__version__,
            command=options.command,
            input=str(options.source.resolve()) if isinstance(options.source, Path) else None,
            rows=rows,
            settings=settings,
            detector=about,
            notes=notes,
            cache=str(options.config.cache.resolve()),
            started=started,
        )
