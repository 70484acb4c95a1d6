"""judgeflow from Python. The commands of the same purpose run the same jobs."""

import warnings
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, cast

from judgeflow.progress import Progress
from judgeflow.records import Detection, Result

StrPath = str | PathLike[str]


class Warnings(Progress):
    def warn(self, message: str) -> None:
        warnings.warn(message, stacklevel=2)


def run(
    tweets: StrPath | Iterable[str],
    *,
    output: StrPath | None = None,
    config: StrPath | None = None,
    detector: StrPath | None = None,
    generator: str | Sequence[str] = (),
    judge: str | Sequence[str] = (),
    offline: bool = False,
    all: bool = False,
    limit: int | None = None,
    max_cost: float | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
) -> list[Result]:
    """Label each tweet of a file or a list, and reconstruct each enthymeme.

    The arguments are the options of `judgeflow run`. Files are written as by that command; for a
    list, only if `output` is given. Check each result's `status` for unfinished rows.
    """
    from judgeflow.config import load_config

    chains = ([names] if isinstance(names, str) else list(names) for names in (generator, judge))
    settings = load_config(_path(config), next(chains), next(chains), max_cost)
    columns = text_column, id_column
    options = {"offline": offline, "every_tweet": all, "limit": limit}
    return cast(list[Result], _collect(tweets, settings, output, detector, columns, **options))


def classify(
    tweets: StrPath | Iterable[str],
    *,
    output: StrPath | None = None,
    config: StrPath | None = None,
    detector: StrPath | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
) -> list[Detection]:
    """Label each tweet, as `judgeflow detect` does."""
    from judgeflow.config import load_config

    settings, columns = load_config(_path(config)), (text_column, id_column)
    return _collect(tweets, settings, output, detector, columns, command="detect")


def score(predictions: StrPath, gold: StrPath, *, embedder: str | None = None) -> dict[str, Any]:
    """What `judgeflow evaluate --json` prints."""
    from judgeflow.evaluate.evaluation import Evaluation

    evaluation = Evaluation(Path(predictions), Path(gold), Warnings())
    evaluation.score_propositions(embedder)
    return evaluation.scores


def _path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)


def _collect(
    tweets: StrPath | Iterable[str],
    config: Any,
    output: StrPath | None,
    detector: StrPath | None,
    columns: tuple[str | None, str | None],
    **options: Any,
) -> list[Detection]:
    from judgeflow.posts.rows import Columns
    from judgeflow.running.job import perform
    from judgeflow.running.plan import Options, Plan

    source = Path(tweets) if isinstance(tweets, str | PathLike) else list(tweets)
    chosen = None if detector is None else str(detector)
    wanted = Options(source, config, _path(output), chosen, Columns(*columns), **options)
    rows: list[Detection] = []
    perform(Plan(wanted, Warnings()), rows.append)
    return rows
