"""Check the input and every setting, and say what a run will do. A mistake costs nothing here."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import judgeflow
from judgeflow.config import Config
from judgeflow.corrections import CORRECTIONS, Corrections, as_csv
from judgeflow.detect.detector import Detector
from judgeflow.detect.labelling import GivenLabeller, Labeller, LocalLabeller
from judgeflow.errors import UserError
from judgeflow.examples import load_examples
from judgeflow.llm.roster import Roster
from judgeflow.posts.collection import Posts
from judgeflow.posts.formats import Input
from judgeflow.posts.rows import Columns
from judgeflow.progress import Progress
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.running import settings, stages
from judgeflow.running.opening import opening_lines
from judgeflow.store.cache import Cache
from judgeflow.store.info import RunInfo
from judgeflow.store.runs import OUTPUTS, WRITTEN, check_not_input, read_info


@dataclass(frozen=True)
class Options:
    inputs: list[Input]
    config: Config
    output: Path | None = None
    command: Literal["run", "detect"] = "run"
    dry_run: bool = False
    dask: str | None = None

    @property
    def files(self) -> list[Path]:
        return [each for each in self.inputs if isinstance(each, Path)]


class Plan:
    def __init__(self, options: Options, progress: Progress) -> None:
        started, config = datetime.now(UTC), options.config
        for file in options.files:
            if (folder := options.output) and file.exists():
                check_not_input(file, folder, *(folder / name for name in WRITTEN))
        self.options, self.progress = options, progress
        is_local = config.detector not in ("given", "llm")
        detector = settings.find_detector(config) if is_local else None
        self.examples = load_examples(config, progress)
        self.prompts = Prompts(config, examples=self.examples)
        self.corrections = Corrections.read(
            *[config.home / CORRECTIONS] if config.home else [], CORRECTIONS
        )
        self.columns = Columns(config.text_column, config.id_column)
        given = config.detector == "given"
        self.posts = Posts(options.inputs, self.prompts.schemes, given, self.columns, config.limit)
        self.cache = Cache(config.cache, progress)
        mode: Literal["dry run", "live"] = "dry run" if options.dry_run else "live"
        self.roster = Roster(config, self.cache, progress, mode, settings.pinned_weights(config))
        self.labeller = (
            LocalLabeller(detector, self.cache, config.threshold)
            if detector
            else self._other_labeller()
        )
        self.task2 = None
        if options.command == "run":
            self.task2 = stages.task2(config, self.prompts, self.roster)
        self._files = self._settings_files(detector)
        self.info = RunInfo(
            version=judgeflow.__version__,
            command=options.command,
            input="\n".join(str(file.resolve()) for file in options.files) or None,
            rows=self.posts.count,
            posts=self.posts.digest,
            settings=self._settings(),
            detector=self.labeller.about,
            notes=[*opening_lines(self.task2, self.roster), *self._aids()],
            cache=str(config.cache.resolve()),
            started=started,
        )

    def settings_files(self) -> settings.Files:
        """What `settings/` holds, once the rows are done."""
        used = list(self.corrections.used.values())
        shared = [replace(each, note="", others={}) for each in used]  # a desk's notes are its own
        return self._files | ({CORRECTIONS.name: as_csv(shared)} if used else {})

    def _aids(self) -> Iterator[str]:
        """What the models are given besides the posts."""
        if self.task2 and self.posts.with_scheme:
            yield f"Schemes: given in the file for {self.posts.with_scheme:,} of the tweets"
        if path := self.options.config.examples:
            yield f"Examples: the nearest {self.options.config.example_count} in {path.name}"
        if self.corrections:
            yield f"Corrections: {len(self.corrections):,} in {CORRECTIONS}"

    def _other_labeller(self) -> Labeller:
        config = self.options.config
        if config.detector == "llm":
            return stages.chat_labeller(config, self.roster, self.examples)
        threshold = None
        for file in self.options.files:
            with suppress(UserError):
                if file.name in OUTPUTS:
                    threshold = read_info(file.parent).detector.threshold
        return GivenLabeller(threshold, config.threshold)

    def _chains(self) -> dict[str, dict[str, object]]:
        """Each role's models, with whatever about each shapes its answers."""
        if not self.task2:
            return {}
        return {
            "generator": {each.name: each.model.host.identity for each in self.task2.generators},
            "judge": {each.name: each.identity for each in self.task2.judges},
        }

    def _settings(self) -> dict[str, Any]:
        config = self.options.config
        shaping = {
            "detector": self.labeller.identity,
            "threshold": self.labeller.about.threshold,
            "columns": vars(self.columns),
            "limit": config.limit,
        }
        if config.seed:
            shaping["seed"] = config.seed
        if self.examples:
            shaping["examples"] = self.examples.identity()
        for role, chain in self._chains().items():
            # A higher `max_tokens` only finishes rows, so it continues the same run.
            chosen = getattr(config, role).model_dump(exclude={"max_tokens"})
            shaping[role] = chosen | {"models": list(chain), "hosts": list(chain.values())}
        return shaping | (
            {"all": config.all, "prompts": self.prompts.identity()} if self.task2 else {}
        )

    def _settings_files(self, detector: Detector | None) -> settings.Files:
        config = self.options.config
        chains = {role: list(chain) for role, chain in self._chains().items()}
        if not self.task2 and self.roster.models:
            chains["generator"] = list(self.roster.models)
        files = settings.prompt_files(config) | settings.weights_file(self.roster)
        if detector:
            name = "starter" if detector.is_starter else str(detector.folder.resolve())
            config = config.model_copy(update={"detector": name})
            files |= settings.detector_files(detector)
        if self.examples:
            files[settings.EXAMPLES] = self.examples.as_json_lines()
        return files | settings.config_file(config, self.roster, chains)
