"""One `run` or `detect`: check everything, say what will happen, do it, and write it down."""

from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, closing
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
from judgeflow.llm.chain import Roster
from judgeflow.opening import opening_lines
from judgeflow.outputs import folder as folders
from judgeflow.outputs.info import DetectorInfo, RunInfo
from judgeflow.outputs.writer import writing
from judgeflow.pipeline import flow
from judgeflow.progress import Progress
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.reconstruct.reconstructor import Reconstructor
from judgeflow.records import Detection, Tweet
from judgeflow.tables.read import read_tweets
from judgeflow.tables.rows import USUAL, Columns

OnRow = Callable[[Detection], None]


@dataclass
class Job:
    source: Path | list[str]
    config: Config
    output: Path | None = None
    """Once the job has run, the folder that it wrote, if any."""
    detector: str | None = None
    columns: Columns = USUAL
    command: Literal["run", "detect"] = "run"
    offline: bool = False
    every_tweet: bool = False
    limit: int | None = None
    dry_run: bool = False
    dask: str | None = None

    def run(self, progress: Progress, on_row: OnRow = lambda _: None) -> RunInfo:
        started = datetime.now(UTC)
        if self.limit is not None and self.limit < 1:
            raise UserError("The limit must be 1 or more")
        detector = None if self.detector == "given" else Detector(self.detector)
        prompts = Prompts(self.config)
        rows = sum(1 for _ in self._tweets(prompts))  # so a bad row stops us before any spending

        async def work() -> RunInfo:
            with closing(Cache(self.config.cache)) as cache:
                roster = Roster(self.config, cache, progress, self.offline, self.dry_run)
                task2 = None
                if self.command == "run":
                    task2 = Reconstructor(self.config, prompts, roster, self.every_tweet)
                info = self._describe(started, rows, detector, prompts, task2, roster)
                self._choose_folder(info)
                for line in (f"Detector: {info.detector.description}", *info.notes):
                    progress.note(line)
                await self._flow(info, detector, prompts, task2, roster, cache, progress, on_row)
                return info

        return block_on(work())

    async def _flow(
        self,
        info: RunInfo,
        detector: Detector | None,
        prompts: Prompts,
        task2: Reconstructor | None,
        roster: Roster,
        cache: Cache,
        progress: Progress,
        on_row: OnRow,
    ) -> None:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(roster.close)
            labeller = Labeller(detector, cache)
            if self.dask and detector:
                await stack.enter_async_context(on_cluster(labeller, detector, self.dask))
            writer = None
            if self.output:
                writer = stack.enter_context(writing(self.output, info, prompts.schemes))
                cache.put({"latest-run": folders.Latest(folder=self.output.resolve())})
            checkpoint: OnRow = writer.checkpoint if writer else lambda _: None

            async def finish(row: Detection) -> Detection:
                if task2:
                    row = await (
                        task2.rehearse(row) if self.dry_run else task2.reconstruct(row, checkpoint)
                    )
                checkpoint(row)
                info.counts.add(row)
                progress.update("Tweets", info.counts.status.total(), info.rows)
                return row

            def emit(row: Detection) -> None:
                if writer:
                    writer.add(row)
                on_row(row)

            progress.update("Tweets", 0, info.rows)
            await flow(self._tweets(prompts), labeller, finish, emit)
            info.models = roster.usage()
            info.cost = sum(usage.cost or 0 for usage in info.models.values())
            info.stopped = roster.budget.stopped
            info.finished = datetime.now(UTC)
            info.seconds = round((info.finished - info.started).total_seconds(), 3)

    def _tweets(self, prompts: Prompts) -> Iterator[Tweet]:
        tweets = read_tweets(self.source, prompts.schemes, self.detector == "given", self.columns)
        return islice(tweets, self.limit)

    def _choose_folder(self, info: RunInfo) -> None:
        if self.dry_run:
            self.output = None
        elif isinstance(self.source, Path):
            self.output = self.output or folders.choose_folder(self.source, info)
            names = (folders.RESULTS, folders.PREDICTIONS, folders.INFO, folders.JOURNAL)
            folders.check_not_input(self.source, *(self.output / name for name in names))

    def _describe(
        self,
        started: datetime,
        rows: int,
        detector: Detector | None,
        prompts: Prompts,
        task2: Reconstructor | None,
        roster: Roster,
    ) -> RunInfo:
        about = DetectorInfo(name="given", description="none; the labels are taken from the file")
        if detector:
            threshold = detector.manifest.threshold
            about = DetectorInfo(
                name=detector.name, description=detector.describe(), threshold=threshold
            )
        settings: dict[str, Any] = {
            "detector": detector.id if detector else "given",
            "threshold": about.threshold,
            "columns": vars(self.columns),
            "limit": self.limit,
        }
        notes = []
        if task2:
            settings |= {"all": self.every_tweet, "prompts": prompts.identity()}
            for role, chain in (("generator", task2.generators), ("judge", task2.judges)):
                settings[role] = getattr(self.config, role).model_dump() | {
                    "models": [model.name for model in chain.models],
                    "hosts": [model.sender.host.identity for model in chain.models],
                }
            notes = list(opening_lines(task2.generators, task2.judges, roster.budget.cap))
        return RunInfo(
            version=judgeflow.__version__,
            command=self.command,
            input=str(self.source.resolve()) if isinstance(self.source, Path) else None,
            rows=rows,
            settings=settings,
            detector=about,
            notes=notes,
            cache=str(self.config.cache.resolve()),
            started=started,
        )
