"""judgeflow from Python. The commands of the same purpose run the same jobs."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from judgeflow.progress import Progress
from judgeflow.records import Detection, Result

if TYPE_CHECKING:
    from judgeflow.config import Config
    from judgeflow.frames import Results

StrPath = str | PathLike[str]
Settings = StrPath | Mapping[str, Any] | None

BAR_AFTER = 1  # seconds


class Notebook(Progress):
    def __init__(self, show_bar: bool = False) -> None:
        self._show_bar = show_bar
        self._bar: Any = None

    def warn(self, message: str) -> None:
        warnings.warn(message, stacklevel=2)

    def update(self, task: str, done: int, total: int) -> None:
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(desc=task, total=total, delay=BAR_AFTER, disable=not self._show_bar)
        self._bar.desc = task
        self._bar.update(done - self._bar.n)

    def waiting(self, who: str, why: str | None) -> None:
        self._bar.set_postfix_str(f"waiting for {who}: {why}" if why else "")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def run(
    tweets: Any,
    *,
    output: StrPath | None = None,
    config: Settings = None,
    detector: StrPath | None = None,
    generator: str | Sequence[str] = (),
    judge: str | Sequence[str] = (),
    offline: bool = False,
    all: bool = False,
    limit: int | None = None,
    max_cost: float | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    progress: bool = True,
) -> "Results[Result]":
    """Label each tweet, and reconstruct each enthymeme.

    `tweets` is a path, a list of `Path`s, texts or dicts, a data frame, a series or a data set.
    The arguments are the options of `judgeflow run`. Files are written as by that command; for
    data in memory, only if `output` is given. Check each result's `status` for unfinished rows.
    """
    from judgeflow.config import load_config

    chains = ([names] if isinstance(names, str) else list(names) for names in (generator, judge))
    settings = load_config(_settings(config), next(chains), next(chains), max_cost)
    columns = text_column, id_column
    options = {"offline": offline, "every_tweet": all, "limit": limit}
    rows = _collect(tweets, settings, output, detector, columns, progress, **options)
    return cast("Results[Result]", rows)


def classify(
    tweets: Any,
    *,
    output: StrPath | None = None,
    config: Settings = None,
    detector: StrPath | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    progress: bool = True,
) -> "Results[Detection]":
    """Label each tweet, as `judgeflow detect` does. The arguments are as for `run`."""
    from judgeflow.config import load_config

    settings, columns = load_config(_settings(config)), (text_column, id_column)
    return _collect(tweets, settings, output, detector, columns, progress, command="detect")


def score(predictions: StrPath, gold: StrPath, *, embedder: str | None = None) -> dict[str, Any]:
    """What `judgeflow evaluate --json` prints."""
    from judgeflow.evaluate.evaluation import Evaluation

    evaluation = Evaluation(Path(predictions), Path(gold), Notebook())
    evaluation.score_propositions(embedder)
    return evaluation.scores


def _settings(config: Settings) -> Path | Mapping[str, Any] | None:
    return Path(config) if isinstance(config, str | PathLike) else config


def _inputs(tweets: Any) -> list[Path | list[Any]]:
    from judgeflow.posts.formats import in_memory

    if isinstance(tweets, str | PathLike):
        return [Path(tweets)]
    if isinstance(tweets, list | tuple) and tweets and isinstance(tweets[0], PathLike):
        return [Path(each) for each in tweets]
    return [in_memory(tweets)]


def _collect(
    tweets: Any,
    config: "Config",
    output: StrPath | None,
    detector: StrPath | None,
    columns: tuple[str | None, str | None],
    show_bar: bool,
    **options: Any,
) -> "Results[Detection]":
    from judgeflow.frames import Results
    from judgeflow.posts.rows import Columns
    from judgeflow.running.job import perform
    from judgeflow.running.plan import Options, Plan

    folder = None if output is None else Path(output)
    chosen = None if detector is None else str(detector)
    wanted = Options(_inputs(tweets), config, folder, chosen, Columns(*columns), **options)
    rows: Results[Detection] = Results()
    with closing(Notebook(show_bar)) as progress:
        perform(Plan(wanted, progress), rows.append)
    return rows
