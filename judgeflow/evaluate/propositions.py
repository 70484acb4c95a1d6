"""Task 2's scores, each beside the baselines that give it meaning."""

import random
from collections.abc import Callable, Sequence
from statistics import fmean

from judgeflow.evaluate.scorers import Scorer
from judgeflow.records import Annotation

Scores = dict[str, float | int | str | None]
Trial = tuple[str, list[str]]
"""A sentence, and the references that it is scored against."""

RANDOM_DRAWS = 5


def references(row: Annotation) -> list[str]:
    """A minority's reconstruction of a tweet that the majority calls `none` does not count."""
    return [reference.text for reference in row.references] if row.label != "none" else []


def score_propositions(
    predicted: Sequence[Annotation], gold: Sequence[Annotation], scorer: Scorer, judge: bool = True
) -> Scores:
    """Average over a tweet's references, then over tweets. The rows are already joined.

    The baselines are taken on the matched tweets, so that they compare like with like.
    """
    both = list(zip(predicted, gold, strict=True))
    matched = [
        (prediction, gold_row)
        for prediction, gold_row in both
        if prediction.references and references(gold_row)
    ]
    either = sum(
        bool(prediction.references or references(gold_row)) for prediction, gold_row in both
    )
    rng = random.Random(42)
    pool = [(row.id, text) for row in gold for text in references(row)]

    # For each measure, each tweet's trials.
    trials: dict[str, list[list[Trial]]] = {
        name: [] for name in ("matched", "copy_tweet", "random", "human", "candidates")
    }
    for prediction, gold_row in matched:
        truth = references(gold_row)
        others = [
            text for owner, text in rng.sample(pool, min(len(pool), 50)) if owner != gold_row.id
        ]
        tweet = gold_row.text or prediction.text
        trials["matched"].append([(prediction.references[0].text, truth)])
        trials["copy_tweet"].append([(tweet, truth)] if tweet else [])
        trials["random"].append([(text, truth) for text in others[:RANDOM_DRAWS]])
        trials["human"].append(
            [(text, rest) for i, text in enumerate(truth) if (rest := truth[:i] + truth[i + 1 :])]
        )
        trials["candidates"].append([(text, truth) for text in prediction.candidates if judge])

    every = (trial for tweets in trials.values() for tweet in tweets for trial in tweet)
    pairs = list({(text, reference): None for text, truth in every for reference in truth})
    known = dict(zip(pairs, scorer(pairs) if pairs else [], strict=True))

    def mean(name: str, within: Callable[[list[float]], float] = fmean) -> float | None:
        tweets = [
            within([fmean(known[text, reference] for reference in truth) for text, truth in tweet])
            for tweet in trials[name]
            if tweet
        ]
        return fmean(tweets) if tweets else None

    scores: Scores = {
        "matched": mean("matched"),
        "with_zeros": (mean("matched") or 0) * len(matched) / either,
        "matched_rows": len(matched),
        "with_zeros_rows": either,
        **{name: mean(name) for name in ("copy_tweet", "random", "human")},
    }
    if any(trials["candidates"]):
        scores |= {
            "random_candidate": mean("candidates"),
            "best_candidate": mean("candidates", max),
        }
    return scores
