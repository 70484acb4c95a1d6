"""Check the input and every setting, and say what a run will do. A mistake costs nothing here."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import judgeflow
from judgeflow.config import Config
from judgeflow.detect.detector import Detector
from judgeflow.detect.labelling import GivenLabeller, Labeller, LocalLabeller
from judgeflow.errors import UserError
from judgeflow.llm.roster import Roster
from judgeflow.posts.collection import Posts
from judgeflow.posts.formats import Input
from judgeflow.posts.rows import USUAL, Columns
from judgeflow.progress import Progress
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.running import stages
from judgeflow.running.opening import opening_lines
from judgeflow.store.cache import Cache
from judgeflow.store.info import RunInfo
from judgeflow.store.runs import OUTPUTS, WRITTEN, check_not_input, read_info


@dataclass(frozen=True)
class Options:
    inputs: list[Input]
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

    @property
    def files(self) -> list[Path]:
        return [each for each in self.inputs if isinstance(each, Path)]


class Plan:
    def __init__(self, options: Options, progress: Progress) -> None:
        started, config = datetime.now(UTC), options.config
        if options.limit is not None and options.limit < 1:
            raise UserError("The limit must be 1 or more")
        for file in options.files:
            if (folder := options.output) and file.exists():
                check_not_input(file, folder, *(folder / name for name in WRITTEN))
        self.options, self.progress = options, progress
        detector = None if options.detector in ("given", "llm") else Detector(options.detector)
        self.prompts = Prompts(config)
        given = options.detector == "given"
        self.posts = Posts(
            options.inputs, self.prompts.schemes, given, options.columns, options.limit
        )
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
            input="\n".join(str(file.resolve()) for file in options.files) or None,
            rows=self.posts.count,
            settings=self._settings(),
            detector=self.labeller.about,
            notes=list(opening_lines(self.task2, self.roster)),
            cache=str(config.cache.resolve()),
            started=started,
        )

    def _other_labeller(self) -> Labeller:
        if self.options.detector == "llm":
            return stages.chat_labeller(self.options.config, self.roster)
        threshold = None
        for file in self.options.files:
            with suppress(UserError):
                if file.name in OUTPUTS:
                    threshold = read_info(file.parent).detector.threshold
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
