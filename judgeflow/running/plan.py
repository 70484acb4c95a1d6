"""Check the input and every setting, and say what a run will do. A mistake costs nothing here."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import judgeflow
from judgeflow.config import Config
from judgeflow.detect.detector import Detector
from judgeflow.detect.labelling import GivenLabeller, Labeller, LocalLabeller
from judgeflow.errors import UserError
from judgeflow.llm.roster import Roster
from judgeflow.posts.read import read_tweets
from judgeflow.posts.rows import USUAL, Columns
from judgeflow.progress import Progress
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.records import Tweet
from judgeflow.running import stages
from judgeflow.running.opening import opening_lines
from judgeflow.store.cache import Cache
from judgeflow.store.info import RunInfo
from judgeflow.store.runs import OUTPUTS, WRITTEN, check_not_input, read_info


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


class Plan:
    def __init__(self, options: Options, progress: Progress) -> None:
        started, config, source = datetime.now(UTC), options.config, options.source
        if options.limit is not None and options.limit < 1:
            raise UserError("The limit must be 1 or more")
        if isinstance(source, Path) and (folder := options.output) and source.exists():
            check_not_input(source, folder, *(folder / name for name in WRITTEN))
        self.options, self.progress = options, progress
        detector = None if options.detector in ("given", "llm") else Detector(options.detector)
        self.prompts = Prompts(config)
        rows = sum(1 for _ in self.tweets())
        self.cache = Cache(config.cache, progress)
        mode: Literal["dry run", "live"] = "dry run" if options.dry_run else "live"
        self.roster = Roster(config, self.cache, progress, options.offline, mode)
        self.labeller = LocalLabeller(detector, self.cache) if detector else self._other_labeller()
        self.task2 = None
        if options.command == "run":
            self.task2 = stages.task2(config, self.prompts, self.roster, options.every_tweet)
        self.info = RunInfo(
            version=judgeflow.__version__,
            command=options.command,
            input=str(source.resolve()) if isinstance(source, Path) else None,
            rows=rows,
            settings=self._settings(),
            detector=self.labeller.about,
            notes=list(opening_lines(self.task2, self.roster)),
            cache=str(config.cache.resolve()),
            started=started,
        )

    def tweets(self) -> Iterator[Tweet]:
        options, given = self.options, self.options.detector == "given"
        tweets = read_tweets(options.source, self.prompts.schemes, given, options.columns)
        return islice(tweets, options.limit)

    def _other_labeller(self) -> Labeller:
        if self.options.detector == "llm":
            return stages.chat_labeller(self.options.config, self.roster)
        source, threshold = self.options.source, None
        if isinstance(source, Path) and source.name in OUTPUTS:
            with suppress(UserError):
                threshold = read_info(source.parent).detector.threshold
        return GivenLabeller(threshold)

    def _settings(self) -> dict[str, Any]:
        options, task2 = self.options, self.task2
        settings = {
            "detector": self.labeller.identity,
            "threshold": self.labeller.about.threshold,
            "columns": vars(options.columns),
            "limit": options.limit,
        }
        if not task2:
            return settings
        generators = {each.name: each.model.host.identity for each in task2.generators}
        judges = {each.name: each.identity for each in task2.judges}
        for role, chain in (("generator", generators), ("judge", judges)):
            # A higher `max_tokens` only finishes rows, so it continues the same run.
            chosen = getattr(options.config, role).model_dump(exclude={"max_tokens"})
            settings[role] = chosen | {"models": list(chain), "hosts": list(chain.values())}
        return settings | {"all": options.every_tweet, "prompts": self.prompts.identity()}
