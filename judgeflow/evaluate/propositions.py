"""Task 2's scores, each beside the baselines that give it meaning."""

import math
import random
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from judgeflow.evaluate.scorers import Scorer
from judgeflow.evaluate.uncertainty import Measure, Resampler
from judgeflow.reconstruct.doubts import REPEATS, text_doubts
from judgeflow.records import Annotation

Rows = Sequence[Annotation]
"""Predictions and gold are already joined."""
Trial = tuple[str, list[str]]
"""A sentence, and the references that it is scored against."""

CONTRADICTS_FROM = 0.5
RANDOM_DRAWS = 5


def references(row: Annotation) -> list[str]:
    """A minority's reconstruction of a tweet that the majority calls `none` does not count."""
    return [reference.text for reference in row.references] if row.label != "none" else []


def measures(predicted: Rows, gold: Rows, scorer: Scorer) -> dict[str, Measure]:
    """Average over a tweet's references, then over tweets."""
    matched = _mean([_pick(*pair) for pair in zip(predicted, gold, strict=True)], scorer)
    either = [bool(p.references or references(g)) for p, g in zip(predicted, gold, strict=True)]
    return {"matched": matched, "with_zeros": Measure.mean(matched.terms[:, 0], either)}


def baselines(predicted: Rows, gold: Rows, scorer: Scorer, judge: bool) -> dict[str, Measure]:
    """On the matched tweets, so that they compare like with like."""
    rng = random.Random(42)
    pool = [(row.id, text) for row in gold for text in references(row)]
    trials: dict[str, list[list[Trial]]] = {}
    for prediction, row in zip(predicted, gold, strict=True):
        truth = references(row) if prediction.references else []
        drawn = rng.sample(pool, min(len(pool), 50)) if truth else []
        others = [text for owner, text in drawn if owner != row.id]
        for name, tweets in {
            "copy_tweet": [(row.text or prediction.text, truth)],
            "random": [(text, truth) for text in others[:RANDOM_DRAWS]],
            "human": [(text, truth[:i] + truth[i + 1 :]) for i, text in enumerate(truth)],
            "candidates": [(text, truth) for text in prediction.candidates if judge],
        }.items():
            trials.setdefault(name, []).append([trial for trial in tweets if all(trial)])
    candidates = trials.pop("candidates")
    found = {name: _mean(each, scorer) for name, each in trials.items()}
    if any(candidates):
        found["random_candidate"] = _mean(candidates, scorer)
        found["best_candidate"] = _mean(candidates, scorer, max)
    return found


def contradicts(predicted: Rows, gold: Rows, contradiction: Scorer) -> Measure:
    """The share of the matched tweets whose pick contradicts the references."""
    chances, counted = measures(predicted, gold, contradiction)["matched"].terms.T
    return Measure.mean(chances >= CONTRADICTS_FROM, counted)


def restates(predicted: Rows, gold: Rows) -> Measure:
    """The share of all picks whose words are nearly all the post's."""
    posts = [row.text or prediction.text for prediction, row in zip(predicted, gold, strict=True)]
    picks = [row.references[0].text if row.references else "" for row in predicted]
    counted = [all(pair) for pair in zip(picks, posts, strict=True)]
    pairs = zip(picks, posts, counted, strict=True)
    return Measure.mean([ok and REPEATS in text_doubts(*texts) for *texts, ok in pairs], counted)


def summary(found: dict[str, Measure]) -> dict[str, Any]:
    scores: dict[str, Any] = {}
    resampler = Resampler(len(next(iter(found.values())).terms))
    for name, measure in found.items():
        scores[name] = None if math.isnan(measure.value) else measure.value
        scores[f"{name}_interval"] = resampler.interval(measure)
        scores[f"{name}_rows"] = int(measure.terms[:, 1].sum())
    return scores


def _pick(prediction: Annotation, row: Annotation) -> list[Trial]:
    truth = references(row)
    return [(prediction.references[0].text, truth)] if prediction.references and truth else []


def _mean(
    tweets: list[list[Trial]], scorer: Scorer, within: Callable[[list[float]], float] = fmean
) -> Measure:
    """Over the tweets that have trials."""
    pairs = list({(text, r): None for tweet in tweets for text, truth in tweet for r in truth})
    known = dict(zip(pairs, scorer(pairs) if pairs else [], strict=True))
    values = [
        within([fmean(known[text, r] for r in truth) for text, truth in tweet]) if tweet else 0.0
        for tweet in tweets
    ]
    return Measure.mean(values, [bool(tweet) for tweet in tweets])
