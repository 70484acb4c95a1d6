"""Choose members, calibration and threshold on held-out rows, and score them out of fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from judgeflow.detect.fusion import Floats, fuse, log_odds, sigmoid
from judgeflow.detect.manifest import Calibration
from judgeflow.records import LABELS, Annotation, Probabilities
from judgeflow.training.recipe import Objective, Recipe
from judgeflow.training.splits import folds

THRESHOLDS = np.arange(0.02, 0.985, 0.005)
# Rows this close to a threshold count partly on each side. The raw curve is so jagged that a few
# rows more or less would move its peak.
SOFTNESS = 0.03


@dataclass(frozen=True)
class Decision:
    members: tuple[int, ...]
    calibration: Calibration
    threshold: float | None


def fit_decision(members: Floats, rows: Sequence[Annotation], recipe: Recipe) -> Decision:
    """`members` holds each member's probabilities for `rows`."""
    gold = np.array([LABELS.index(row.label) for row in rows])
    everyone = range(len(members))
    sizes = range(len(members), 0, -1) if recipe.select_members else [len(members)]
    options = []
    for subset in (subset for size in sizes for subset in combinations(everyone, size)):
        votes = [members[index] for index in subset]
        calibration = _calibrate(votes, gold) if recipe.calibrate else Calibration()
        found = 1 - fuse(votes, calibration)[:, 0]
        threshold, score = best_threshold(found, gold > 0, recipe.objective)
        options.append(
            (score, Decision(subset, calibration, threshold if recipe.threshold else None))
        )
    return max(options, key=lambda option: option[0])[1]


def out_of_fold(members: Floats, rows: Sequence[Annotation], recipe: Recipe) -> list[Annotation]:
    """Each row as predicted by a decision that was fitted without it."""
    predictions = {}
    for fit, test in folds(rows, recipe.seed):
        decision = fit_decision(members[:, fit], [rows[index] for index in fit], recipe)
        fused = fuse([members[member, test] for member in decision.members], decision.calibration)
        for index, row in zip(test, fused.tolist(), strict=True):
            shares = Probabilities.of(*row)
            label = shares.label(decision.threshold)
            predictions[index] = Annotation(rows[index].id, rows[index].text, label, shares)
    return [predictions[index] for index in range(len(rows))]


def best_threshold(
    found: Floats, gold: NDArray[np.bool_], objective: Objective
) -> tuple[float, float]:
    """The threshold on P(enthymeme) that is best for `objective`, and its score."""
    positive = sigmoid((found - THRESHOLDS[:, None]) / SOFTNESS)
    hits, rests = positive @ gold, (1 - positive) @ ~gold
    errors = len(gold) - hits - rests + 1e-9
    if objective == "overlap":  # Task 2 with zeros scores the union of predicted and gold
        scores = hits / (hits + errors)
    else:
        scores = hits / (2 * hits + errors) + rests / (2 * rests + errors)
    return round(float(THRESHOLDS[scores.argmax()]), 3), float(scores.max())


def _calibrate(votes: Sequence[Floats], gold: NDArray[np.int_]) -> Calibration:
    found, role = log_odds(votes)
    return Calibration(
        enthymeme=_platt(found, gold > 0), role=_platt(role[gold > 0], gold[gold > 0] == 1)
    )


def _platt(odds: Floats, truth: NDArray[np.bool_]) -> tuple[float, float]:
    """Platt scaling, with his softened targets, which keep a class with few rows finite."""
    if not len(odds):
        return 1.0, 0.0
    target = np.where(truth, 1 - 1 / (truth.sum() + 2), 1 / ((~truth).sum() + 2))
    fit = LogisticRegression(C=10).fit(
        np.tile(odds, 2)[:, None],
        np.repeat([1, 0], len(odds)),
        sample_weight=np.concatenate([target, 1 - target]),
    )
    return float(fit.coef_[0, 0]), float(fit.intercept_[0])
