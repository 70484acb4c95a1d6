"""judgeflow from Python. The commands of the same purpose run the same jobs."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

from judgeflow.overrides import overrides
from judgeflow.progress import Progress
from judgeflow.records import Detection, Result

if TYPE_CHECKING:
    from judgeflow.board.records import Claim, Match
    from judgeflow.config import Config
    from judgeflow.frames import Results
    from judgeflow.report.server import ReviewServer

StrPath = str | PathLike[str]
Paths = StrPath | Sequence[StrPath]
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
        self._bar.desc, self._bar.total = task, total
        self._bar.update(done - self._bar.n)

    def waiting(self, who: str, why: str | None) -> None:
        if self._bar is not None:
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
    threshold: float | None = None,
    seed: int | None = None,
    examples: StrPath | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    progress: bool = True,
) -> "Results[Result]":
    """Label each tweet, and reconstruct each enthymeme.

    `tweets` is a path, a list of `Path`s, texts or dicts, a data frame, a series or a data set.
    The arguments are the options of `judgeflow run`. Files are written as by that command; for
    data in memory, only if `output` is given. Check each result's `status` for unfinished rows.
    """
    settings = _load(
        config,
        detector=detector and str(detector),
        generator=generator,
        judge=judge,
        offline=offline,
        all=all,
        limit=limit,
        max_cost=max_cost,
        threshold=threshold,
        seed=seed,
        examples=examples,
        text_column=text_column,
        id_column=id_column,
    )
    return cast("Results[Result]", _collect(tweets, settings, output, "run", progress))


def classify(
    tweets: Any,
    *,
    output: StrPath | None = None,
    config: Settings = None,
    detector: StrPath | None = None,
    threshold: float | None = None,
    seed: int | None = None,
    examples: StrPath | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    progress: bool = True,
) -> "Results[Detection]":
    """Label each tweet, as `judgeflow detect` does. The arguments are as for `run`."""
    settings = _load(
        config,
        detector=detector and str(detector),
        threshold=threshold,
        seed=seed,
        examples=examples,
        text_column=text_column,
        id_column=id_column,
    )
    return _collect(tweets, settings, output, "detect", progress)


def claims(
    *sources: Paths,
    output: StrPath | None = None,
    since: Paths = (),
    checks: Paths = (),
    offline: bool = False,
    config: Settings = None,
    progress: bool = True,
) -> "list[Claim]":
    """The claims of runs or tables, best to check first. Files are written if `output` is given."""
    from judgeflow.board.board import make_board

    settings, folder = _load(config, offline=offline), _folder(output)
    with closing(Notebook(progress)) as bar:
        return make_board(_paths(*sources), _paths(since), _paths(checks), folder, settings, bar)


def match(
    source: StrPath,
    checks: Paths,
    *,
    output: StrPath | None = None,
    offline: bool = False,
    config: Settings = None,
    progress: bool = True,
) -> "list[Match]":
    """Each post's five best fact-checks. Files are written if `output` is given."""
    from judgeflow.board.matches import match_posts

    settings = _load(config, offline=offline)
    with closing(Notebook(progress)) as bar:
        return match_posts(Path(source), _paths(checks), _folder(output), settings, bar)


def review(run: StrPath | None = None, *, port: int = 0, config: Settings = None) -> "ReviewServer":
    """Serve a run for correction at the result's `url`, until its `close()`."""
    from judgeflow.report.server import ReviewServer

    return ReviewServer(_folder(run), _load(config), port, Notebook())


def score(predictions: StrPath, gold: StrPath, *, embedder: str | None = None) -> dict[str, Any]:
    """What `judgeflow evaluate --json` prints."""
    from judgeflow.evaluate.evaluation import Evaluation

    evaluation = Evaluation(Path(predictions), Path(gold), Notebook())
    evaluation.score_propositions(embedder)
    return evaluation.scores


def compare(*predictions: Paths, gold: StrPath, embedder: str | None = None) -> dict[str, Any]:
    """What `judgeflow compare --json` prints."""
    from judgeflow.evaluate import comparison
    from judgeflow.posts.rows import USUAL

    return comparison.compare(_paths(*predictions), Path(gold), embedder, USUAL, Notebook())


def cache_export(run: StrPath, output: StrPath, *, config: Settings = None) -> int:
    """Write a run's cached answers to a file, and return their number."""
    from judgeflow.running.sharing import export_run

    return export_run(Path(run), Path(output), _load(config), Notebook())


def cache_import(file: StrPath, *, config: Settings = None) -> int:
    """Add the exported answers that the cache lacks, and return their number."""
    from judgeflow.running.sharing import import_file

    return import_file(Path(file), _load(config), Notebook())[0]


def _load(config: Settings, **options: Any) -> "Config":
    from judgeflow.config import load_config

    source = Path(config) if isinstance(config, str | PathLike) else config
    return load_config(source, overrides(**options))


def _folder(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)


def _paths(*given: Paths) -> list[Path]:
    lists = ([each] if isinstance(each, str | PathLike) else each for each in given)
    return [Path(path) for each in lists for path in each]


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
    command: Literal["run", "detect"],
    show_bar: bool,
) -> "Results[Detection]":
    from judgeflow.frames import Results
    from judgeflow.running.job import perform
    from judgeflow.running.plan import Options, Plan

    wanted = Options(_inputs(tweets), config, _folder(output), command)
    rows: Results[Detection] = Results()
    with closing(Notebook(show_bar)) as progress:
        perform(Plan(wanted, progress), rows.append)
    return rows
