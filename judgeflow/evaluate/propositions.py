"""Task 2's scores, each beside the baselines that give it meaning."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from judgeflow.records import Annotation

Pair = tuple[str, str]
Scorer = Callable[[list[Pair]], list[float]]
Scores = dict[str, float | int | str | None]
Trial = tuple[str, list[str]]
"""A sentence, and the references that it is scored against."""

ROSCOE = "facebook/roscoe-512-roberta-base"
BERTSCORE = "roberta-large"
BERTSCORE_LAYERS = {"roberta-large": 17, "roberta-base": 10}  # the metric's own choices
RANDOM_DRAWS = 5


def references(row: Annotation) -> list[str]:
    """A minority's reconstruction of a tweet that the majority calls `none` does not count."""
    return [reference.text for reference in row.references] if row.label != "none" else []


def embedding_scorer(name: str) -> Scorer:
    """ROSCOE-SS's formula: (1 + cosine) / 2 of the means over tokens."""
    import torch

    from judgeflow.local.encoder import Encoder

    encoder = Encoder(name, dtype=torch.float32)

    def score(pairs: list[Pair]) -> list[float]:
        texts = list({text: None for pair in pairs for text in pair})
        vectors = dict(zip(texts, encoder.embed(texts), strict=True))
        return [float(1 + vectors[one] @ vectors[other]) / 2 for one, other in pairs]

    return score


def bert_scorer(name: str) -> Scorer:
    """BERTScore F1, not rescaled."""
    import torch
    from torchmetrics.functional.text.bert import bert_score

    from judgeflow.local.encoder import Encoder

    layer = BERTSCORE_LAYERS.get(Path(name).name, -1)
    encoder = Encoder(name, dtype=torch.float32)
    known: dict[str, torch.Tensor] = {}

    def states(model: torch.nn.Module, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        tokens = str(batch["input_ids"].tolist())
        if tokens not in known:  # most texts are in several pairs
            output = model(batch["input_ids"], batch["attention_mask"], output_hidden_states=True)
            known[tokens] = output.hidden_states[layer]
        return known[tokens].clone()

    def score_pair(pair: Pair) -> float:
        said, meant = (encoder.pad(encoder.tokenize([text])) for text in pair)
        model = encoder.model
        scores = bert_score(said, meant, model=model, user_forward_fn=states, device=model.device)
        return float(torch.as_tensor(scores["f1"]))

    # One pair a call: given more, torchmetrics sorts each side by length and mixes up the pairs.
    return lambda pairs: [score_pair(pair) for pair in pairs]


def score_propositions(
    predicted: Sequence[Annotation], gold: Sequence[Annotation], scorer: Scorer, judge: bool = True
) -> Scores:
    """Average over a tweet's references, then over tweets. The rows are already joined.

    The baselines are taken on the matched tweets, so that they compare like with like.
    """
    both = list(zip(predicted, gold, strict=True))
    matched = [(said, meant) for said, meant in both if said.references and references(meant)]
    either = sum(bool(said.references or references(meant)) for said, meant in both)
    chance = random.Random(42)
    pool = [(row.id, text) for row in gold for text in references(row)]

    # For each measure, each tweet's trials.
    trials: dict[str, list[list[Trial]]] = {
        name: [] for name in ("matched", "copy_tweet", "random", "human", "candidates")
    }
    for said, meant in matched:
        truth = references(meant)
        others = [
            text for owner, text in chance.sample(pool, min(len(pool), 50)) if owner != meant.id
        ]
        tweet = meant.text or said.text
        trials["matched"].append([(said.references[0].text, truth)])
        trials["copy_tweet"].append([(tweet, truth)] if tweet else [])
        trials["random"].append([(text, truth) for text in others[:RANDOM_DRAWS]])
        trials["human"].append(
            [(text, rest) for i, text in enumerate(truth) if (rest := truth[:i] + truth[i + 1 :])]
        )
        trials["candidates"].append([(text, truth) for text in said.candidates if judge])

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
