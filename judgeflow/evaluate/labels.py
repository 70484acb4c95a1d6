"""Task 1's scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from judgeflow.records import LABELS, Annotation

Scores = dict[str, Any]
Floats = NDArray[np.float64]

RESAMPLES = 2000
BINS = 10
# Each view is a list of class names and a matrix that sums the three labels into them.
VIEWS: dict[str, tuple[list[str], NDArray[np.int_]]] = {
    "binary": (["none", "enthymeme"], np.array([[1, 0], [0, 1], [0, 1]])),
    "three_class": (list(LABELS), np.eye(3, dtype=int)),
}


def score_labels(predicted: Sequence[Annotation], gold: Sequence[Annotation]) -> Scores:
    """Score rows that are already joined: the same ids in the same order."""
    return {view: _score_view(predicted, gold, *VIEWS[view]) for view in VIEWS}


def _score_view(
    predicted: Sequence[Annotation],
    gold: Sequence[Annotation],
    names: list[str],
    merge: NDArray[np.int_],
) -> Scores:
    truth, guesses = (
        merge[[LABELS.index(row.label) for row in rows]] for rows in (gold, predicted)
    )
    soft = np.array([row.soft for row in gold]) @ merge
    confusion = truth.T @ guesses
    # Resampling rows is the same as resampling the confusion matrix's cells.
    draws = np.random.default_rng(42).multinomial(
        len(gold), confusion.ravel() / len(gold), RESAMPLES
    )
    resampled = _f1(draws.reshape(-1, *confusion.shape)).mean(axis=-1)
    frequencies = np.broadcast_to(truth.mean(axis=0), truth.shape)
    scores: Scores = {
        "macro_f1": float(_f1(confusion).mean()),
        "macro_f1_interval": np.percentile(resampled, [2.5, 97.5]).tolist(),
        "accuracy": float(confusion.trace() / len(gold)),
        "f1": dict(zip(names, _f1(confusion).tolist(), strict=True)),
        "confusion": confusion.tolist(),
        **dict.fromkeys(["cross_entropy", "soft_cross_entropy", "brier"]),
        "class_frequencies": _score_probabilities(frequencies, truth, soft),
        "fleiss_kappa": fleiss_kappa(
            [np.array([row.votes.count(label) for label in LABELS]) @ merge for row in gold]
        ),
    }
    if all(row.shares for row in predicted):
        probabilities = np.array([row.soft for row in predicted]) @ merge
        scores |= _score_probabilities(probabilities, truth, soft)
        if len(names) == 2:
            scores["auc"] = _auc(probabilities[:, 1], truth[:, 1])
            scores["calibration"] = _calibration(probabilities[:, 1], truth[:, 1])
    return scores


def _f1(confusion: NDArray[np.int_]) -> Floats:
    hits = confusion.diagonal(axis1=-2, axis2=-1)
    return np.asarray(2 * hits / np.maximum(confusion.sum(axis=-1) + confusion.sum(axis=-2), 1))


def _score_probabilities(probabilities: Floats, truth: NDArray[np.int_], soft: Floats) -> Scores:
    surprise = -np.log(probabilities.clip(1e-12))
    squared = ((probabilities - truth) ** 2).sum(axis=1).mean()
    return {
        "cross_entropy": float((truth * surprise).sum(axis=1).mean()),
        "soft_cross_entropy": float((soft * surprise).sum(axis=1).mean()),
        # As in scikit-learn: one class's error if there are two, else the sum over classes.
        "brier": float(squared / 2 if truth.shape[1] == 2 else squared),
    }


def _auc(found: Floats, truth: NDArray[np.int_]) -> float | None:
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(truth, found)) if 0 < truth.mean() < 1 else None


def _calibration(found: Floats, truth: NDArray[np.int_]) -> list[Scores]:
    bins = np.minimum((found * BINS).astype(int), BINS - 1)
    return [
        {
            "predicted": float(found[inside].mean()),
            "observed": float(truth[inside].mean()),
            "rows": int(inside.sum()),
        }
        for inside in (bins == number for number in np.unique(bins))
    ]


def fleiss_kappa(votes: Sequence[NDArray[np.int_]]) -> float | None:
    """From each row's votes by class. Rows may differ in voters; one with fewer than two is out."""
    counts = np.array([row for row in votes if row.sum() > 1])
    if not len(counts):
        return None
    voters = counts.sum(axis=1)
    agreement = ((counts * (counts - 1)).sum(axis=1) / (voters * (voters - 1))).mean()
    chance = ((counts.sum(axis=0) / voters.sum()) ** 2).sum()
    return float((agreement - chance) / (1 - chance)) if chance < 1 else None
