"""Several systems against one gold file, each beside the first."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from judgeflow.concurrency import seldom_collecting
from judgeflow.errors import UserError
from judgeflow.evaluate import propositions
from judgeflow.evaluate.joining import check_same_posts, read_gold, read_system, source_of
from judgeflow.evaluate.labels import Answers, measures
from judgeflow.evaluate.scorers import sentence_scorers
from judgeflow.evaluate.uncertainty import Measure, Resampler, holm
from judgeflow.posts.rows import Columns
from judgeflow.progress import Progress
from judgeflow.records import ROLES, Annotation, Reference
from judgeflow.store.runs import OUTPUTS, read_info

Measures = dict[str, Measure]
Entry = dict[str, Any]

SIGNIFICANT = 0.05


@seldom_collecting()
def compare(
    paths: Sequence[Path],
    gold_path: Path,
    embedder: str | None,
    columns: Columns,
    progress: Progress,
) -> dict[str, Any]:
    """Task 2 is scored only with an `embedder`."""
    if not paths:
        raise UserError("There are no predictions to compare")
    gold, systems = _join(paths, gold_path, columns, progress)
    truth, answers = Answers.of(gold, are_gold=True), [Answers.of(rows) for rows in systems]
    measured = [measures(each, truth) for each in answers]
    baselines = {name: measures(each, truth) for name, each in _trivial(truth).items()}
    if embedder:
        baselines["copying the tweet"] = {}
        _add_task_2([*measured, baselines["copying the tweet"]], systems, gold, embedder)

    resampler = Resampler(len(gold))
    scored = [_against(each, measured[0], resampler) for each in measured]
    for metric in measured[0]:
        tested = [each[metric] for each in scored[1:] if each.get(metric, {}).get("p") is not None]
        for score, adjusted in zip(tested, holm([score["p"] for score in tested]), strict=True):
            score |= {"p_adjusted": adjusted, "significant": adjusted < SIGNIFICANT}
    return {
        "rows": len(gold),
        "embedder": embedder,
        "systems": [
            {"name": name, **scores, **_recorded(path)}
            for name, scores, path in zip(_names(paths), scored, paths, strict=True)
        ],
        "baselines": [
            {"name": name, **_against(each, measured[0], resampler)}
            for name, each in baselines.items()
        ],
        "disagreements": [
            {"id": row.id, "gold": row.label, "labels": labels}
            for row, *said in zip(gold, *systems, strict=True)
            if len(set(labels := [each.label for each in said])) > 1
        ],
    }


def _join(
    paths: Sequence[Path], gold_path: Path, columns: Columns, progress: Progress
) -> tuple[list[Annotation], list[list[Annotation]]]:
    """On the posts that all have, in the gold's order."""
    golden = read_gold(gold_path, columns, progress)
    gold, tables = list(golden.values()), []
    for path in paths:
        tables.append(table := read_system(path, progress))
        check_same_posts(source_of(path), table, gold_path, golden)
        if lacking := [name for name in golden if name not in table]:
            named = ", ".join(lacking[:10]) + ", …" * (len(lacking) > 10)
            progress.warn(f"Left out for all, as {path} lacks {len(lacking):,} of the ids: {named}")
        gold = [row for row in gold if row.id in table]
    if not gold:
        raise UserError("No id of the gold is in all of the predictions")
    return gold, [[table[row.id] for row in gold] for table in tables]


def _names(paths: Sequence[Path]) -> list[str]:
    short = [(p.resolve().parent if p.name in OUTPUTS else p.resolve()) for p in paths]
    names = [path.name if path.is_dir() else path.stem for path in short]
    counts = Counter(names)
    return [name if counts[name] == 1 else str(p) for name, p in zip(names, paths, strict=True)]


def _trivial(truth: Answers) -> dict[str, Answers]:
    frequencies = truth.hard.mean(axis=0)
    commonest = np.broadcast_to(np.eye(3)[frequencies.argmax()], truth.hard.shape)
    drawn = np.random.default_rng(42).multinomial(1, frequencies, len(truth.hard)).astype(float)
    return {
        "the commonest label": Answers(commonest, np.broadcast_to(frequencies, truth.hard.shape)),
        "random labels": Answers(drawn, None),
    }


def _add_task_2(
    measured: list[Measures], systems: list[list[Annotation]], gold: list[Annotation], embedder: str
) -> None:
    """The last of `measured` is for copying each tweet that the first system reconstructs."""
    copies = [
        replace(
            row, references=(Reference(truth.text or row.text, None),) if row.references else ()
        )
        for row, truth in zip(systems[0], gold, strict=True)
    ]
    for key, _, _, scorer in sentence_scorers(embedder):
        for scores, rows in zip(measured, [*systems, copies], strict=True):
            if any(row.references and row.label in ROLES for row in rows):
                found = propositions.measures(rows, gold, scorer)
                scores |= {key: found["matched"], f"{key}_with_zeros": found["with_zeros"]}


def _against(ours: Measures, first: Measures, resampler: Resampler) -> dict[str, Entry]:
    scores = {}
    for name, measure in ours.items():
        if math.isnan(measure.value):
            continue
        score: Entry = {"value": measure.value, "interval": resampler.interval(measure)}
        score |= dict.fromkeys(["difference", "difference_interval", "p"])
        if name in first and not math.isnan(first[name].value):
            score["difference"] = measure.value - first[name].value
            score["difference_interval"] = resampler.interval(measure, minus=first[name])
            score["p"] = 1.0 if ours is first else resampler.p_value(measure, first[name])
        scores[name] = score
    return scores


def _recorded(path: Path) -> dict[str, float | None]:
    with suppress(UserError):
        if path.is_dir() or path.name in OUTPUTS:
            info = read_info(source_of(path).parent)
            return {"cost": info.cost, "seconds": info.seconds}
    return {"cost": None, "seconds": None}
