"""Measure the bundled generator and the local judge on held-out model-labelled tweets.

python scripts/measure_generator.py tropes_data.csv tune     the judge's weights, on 100 tweets
python scripts/measure_generator.py tropes_data.csv report   the figures, on another 150
"""

import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from judgeflow.local.entailment import Entailment
from model_labels import enthymemes, write

import judgeflow
from judgeflow.config import Config
from judgeflow.evaluate.propositions import score_propositions
from judgeflow.evaluate.scorers import embedding_scorer
from judgeflow.local.encoder import Encoder
from judgeflow.local.language_model import LanguageModel
from judgeflow.local.tree import log_likelihoods
from judgeflow.local.weights import BUNDLED, SMALL_BASE, find_weights
from judgeflow.posts.read import read_annotations
from judgeflow.reconstruct.judge import Case
from judgeflow.reconstruct.local_judge import EMBEDDER, LocalJudge
from judgeflow.reconstruct.prompts import Prompts

GRID = {
    "agreement": [0, 1],
    "closeness to the tweet": [0, 0.25, 0.5, 1],
    "repetition of the tweet": [0, -0.1, -0.3],
    "conflict": [0, -0.3, -1],
    "likelihood": [0, 0.1],
}


def reconstruct(rows: list, generator: str, work: Path) -> list:
    """With the label given, as Task 2 has it, but the scheme left to the model."""
    given = [{name: row[name] for name in ("id", "tweet_text", "label")} for row in rows]
    tweets = write(work / "tweets.csv", given)
    return judgeflow.run(tweets, output=work, detector="given", generator=generator, judge="local")


def contradictions(pairs: list) -> np.ndarray:
    """Whether each (reference, sentence) is a contradiction."""
    nli = Entailment("facebook/bart-large-mnli", dtype=torch.float32)
    return nli.probabilities(pairs).argmax(axis=1) == nli.contradiction


def report(rows: list, work: Path) -> None:
    gold = read_annotations(write(work / "gold.csv", rows))
    for generator in (f"local:{BUNDLED}", f"local:{SMALL_BASE}"):
        results = reconstruct(rows, generator, work)
        said = read_annotations(work / "results.jsonl")
        print(generator, score_propositions(said, gold, embedding_scorer(EMBEDDER)))
        both = list(zip(rows, results, strict=True))
        picks = [(row["proposition"], each.proposition) for row, each in both if each.proposition]
        print(f"  contradict the reference: {contradictions(picks).sum()} of {len(picks)}")
        print(f"  same scheme: {np.mean([row['scheme'] == each.scheme for row, each in both]):.1%}")


@torch.inference_mode()
def tune(rows: list, work: Path) -> None:
    results = reconstruct(rows, f"local:{BUNDLED}", work)
    encoder, prompts = Encoder(EMBEDDER), Prompts(Config())
    model = LanguageModel.for_inference(find_weights(str(BUNDLED)))
    cases = [
        Case(
            tweet=row.text,
            candidates=[each.text for each in row.candidates],
            counts=[each.count for each in row.candidates],
        )
        for row in results
    ]
    pairs = [(r["proposition"], t) for r, c in zip(rows, cases, strict=True) for t in c.candidates]
    wrong = dict(zip(pairs, contradictions(pairs), strict=True))
    trials, copied = [], []
    for row, case, scores in zip(rows, cases, LocalJudge().measure(cases), strict=True):
        prompt = model.prompt_tokens(prompts.generate(case.tweet, row["label"], None))
        answers = [(prompt, model.answer_tokens(text)) for text in case.candidates]
        scores["likelihood"] = [
            each.mean().item() for each in log_likelihoods(model.model, answers)
        ]
        vectors = encoder.embed([row["proposition"], case.tweet, *case.candidates])
        copy, *similarities = (1 + vectors[1:] @ vectors[0]) / 2
        truth = [similarities, [wrong[row["proposition"], text] for text in case.candidates]]
        trials.append((np.array([scores[name] for name in GRID]), np.array(truth).T))
        copied.append(copy)

    def show(name: object, outcomes: list) -> None:
        print("{:.4f} {:5.1%} {}".format(*np.mean(outcomes, axis=0), name))

    print(f"Similarity (a copy has {np.mean(copied):.4f}), contradictions, weights of {list(GRID)}")
    show("a random candidate", [truth.mean(axis=0) for _, truth in trials])
    for weights in filter(any, product(*GRID.values())):
        show(weights, [truth[(weights @ scores).argmax()] for scores, truth in trials])


part = sys.argv[2]
with TemporaryDirectory() as folder:
    {"tune": tune, "report": report}[part](enthymemes(Path(sys.argv[1]))[part], Path(folder))
