"""Task 1's scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from judgeflow.evaluate.uncertainty import Floats, Measure, Resampler
from judgeflow.records import LABELS, Annotation

Scores = dict[str, Any]

BINS = 10
# Each view is a list of class names and a matrix that sums the three labels into them.
VIEWS: dict[str, tuple[list[str], Floats]] = {
    "binary": (["none", "enthymeme"], np.array([[1.0, 0], [0, 1], [0, 1]])),
    "three_class": (list(LABELS), np.eye(3)),
}
OF_PROBABILITIES = ("cross_entropy", "soft_cross_entropy", "brier")


@dataclass(frozen=True)
class Answers:
    """A row of three for each post."""

    hard: Floats
    soft: Floats | None

    @classmethod
    def of(cls, rows: Sequence[Annotation], are_gold: bool = False) -> Self:
        """A prediction without probabilities has none, but a gold label is certain."""
        has_shares = are_gold or all(row.shares for row in rows)
        soft = np.array([row.soft for row in rows]) if has_shares else None
        return cls(np.eye(3)[[LABELS.index(row.label) for row in rows]], soft)


def measures(said: Answers, gold: Answers) -> dict[str, Measure]:
    found = {}
    for view, (names, merge) in VIEWS.items():
        truth, guesses = gold.hard @ merge, said.hard @ merge
        counts = np.hstack([2 * truth * guesses, truth + guesses])
        found[f"{view}_macro_f1"] = Measure(counts, partial(_mean_f1, slice(None)))
        found[f"{view}_accuracy"] = Measure.mean((truth * guesses).sum(axis=1))
        for place, name in enumerate(names):
            found[f"f1_{name}"] = Measure(counts, partial(_mean_f1, slice(place, place + 1)))
        if said.soft is None or gold.soft is None:
            continue
        surprise = -np.log((said.soft @ merge).clip(1e-12))
        squared = ((said.soft @ merge - truth) ** 2).sum(axis=1)
        found[f"{view}_cross_entropy"] = Measure.mean((truth * surprise).sum(axis=1))
        found[f"{view}_soft_cross_entropy"] = Measure.mean(
            (gold.soft @ merge * surprise).sum(axis=1)
        )
        # As in scikit-learn: one class's error if there are two, else the sum over classes.
        found[f"{view}_brier"] = Measure.mean(squared / 2 if len(names) == 2 else squared)
    return found


def _mean_f1(classes: slice, sums: Floats) -> Floats:
    doubled_hits, both_sides = np.split(sums, 2, axis=-1)
    return np.asarray((doubled_hits / np.maximum(both_sides, 1))[..., classes].mean(axis=-1))


def score_labels(predicted: Sequence[Annotation], gold: Sequence[Annotation]) -> Scores:
    """Score rows that are already joined: the same ids in the same order."""
    said, truth = Answers.of(predicted), Answers.of(gold, are_gold=True)
    frequencies = np.broadcast_to(truth.hard.mean(axis=0), truth.hard.shape)
    ours, trivial = measures(said, truth), measures(Answers(said.hard, frequencies), truth)
    votes = np.array([[row.votes.count(label) for label in LABELS] for row in gold])
    resampler, values = Resampler(len(gold)), {name: each.value for name, each in ours.items()}
    scores: Scores = {
        view: {
            "macro_f1": values[f"{view}_macro_f1"],
            "macro_f1_interval": resampler.interval(ours[f"{view}_macro_f1"]),
            "accuracy": values[f"{view}_accuracy"],
            "f1": {name: values[f"f1_{name}"] for name in names},
            "confusion": ((truth.hard @ merge).T @ said.hard @ merge).astype(int).tolist(),
            **{name: values.get(f"{view}_{name}") for name in OF_PROBABILITIES},
            "class_frequencies": {n: trivial[f"{view}_{n}"].value for n in OF_PROBABILITIES},
            "fleiss_kappa": fleiss_kappa(votes @ merge),
        }
        for view, (names, merge) in VIEWS.items()
    }
    if said.soft is not None:
        found, is_one = said.soft[:, 1:].sum(axis=1), 1 - truth.hard[:, 0]
        scores["binary"] |= {"auc": _auc(found, is_one), "calibration": _calibration(found, is_one)}
    return scores


def _auc(found: Floats, truth: Floats) -> float | None:
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(truth, found)) if 0 < truth.mean() < 1 else None


def _calibration(found: Floats, truth: Floats) -> list[Scores]:
    bins = np.minimum((found * BINS).astype(int), BINS - 1)
    return [
        {
            "predicted": float(found[inside].mean()),
            "observed": float(truth[inside].mean()),
            "rows": int(inside.sum()),
        }
        for inside in (bins == number for number in np.unique(bins))
    ]


def fleiss_kappa(votes: Floats) -> float | None:
    """From each row's votes by class. Rows may differ in voters; one with fewer than two is out."""
    counts = votes[votes.sum(axis=1) > 1]
    if not len(counts):
        return None
    voters = counts.sum(axis=1)
    agreement = ((counts * (counts - 1)).sum(axis=1) / (voters * (voters - 1))).mean()
    chance = ((counts.sum(axis=0) / voters.sum()) ** 2).sum()
    return float((agreement - chance) / (1 - chance)) if chance < 1 else None
