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
from model_labels import enthymemes, write

import judgeflow
from judgeflow.config import Config
from judgeflow.evaluate.propositions import score_propositions
from judgeflow.evaluate.scorers import embedding_scorer
from judgeflow.llm.weights import BUNDLED, SMALL_BASE, find_weights
from judgeflow.local.encoder import Encoder
from judgeflow.local.language_model import LanguageModel
from judgeflow.local.tree import log_likelihoods
from judgeflow.reconstruct.judge import Case
from judgeflow.reconstruct.local_judge import EMBEDDER, measure
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.records import ROLES
from judgeflow.tables.read import read_annotations

GRID = {
    "agreement": [0, 1],
    "closeness to the tweet": [0, 0.25, 0.5, 1],
    "repetition of the tweet": [0, -0.1, -0.3],
    "likelihood": [0, 0.03, 0.1],
}


def reconstruct(rows: list, generator: str, work: Path) -> list:
    """With the label given, as Task 2 has it, but the scheme left to the model."""
    given = [{name: row[name] for name in ("id", "tweet_text", "label")} for row in rows]
    tweets = write(work / "tweets.csv", given)
    return judgeflow.run(tweets, output=work, detector="given", generator=generator, judge="local")


def contradictions(pairs: list) -> np.ndarray:
    """Whether each (reference, sentence) is a contradiction."""
    nli = Encoder(
        "facebook/bart-large-mnli", "AutoModelForSequenceClassification", dtype=torch.float32
    )
    tokens = nli.tokenizer(*map(list, zip(*pairs, strict=True)))["input_ids"]
    logits = nli.map(tokens, lambda batch: nli.model(**batch).logits)
    return logits.argmax(axis=1) == nli.model.config.label2id["contradiction"]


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
    cases, copied = [], []
    for row, result in zip(rows, results, strict=True):
        texts = [each.text for each in result.candidates]
        vectors = encoder.embed([row["proposition"], result.text, *texts])
        case = Case(
            tweet=result.text, candidates=texts, counts=[c.count for c in result.candidates]
        )
        scores = measure(case, vectors[1], vectors[2:])
        prompt = model.prompt_tokens(prompts.generate(result.text, ROLES[result.label], None))
        chances = log_likelihoods(model.model, [(prompt, model.answer_tokens(t)) for t in texts])
        scores["likelihood"] = [each.mean().item() for each in chances]
        cases.append(
            (np.array([scores[name] for name in GRID]), (1 + vectors[2:] @ vectors[0]) / 2)
        )
        copied.append((1 + vectors[1] @ vectors[0]) / 2)

    print(f"copy {np.mean(copied):.4f}, random {np.mean([truth.mean() for _, truth in cases]):.4f}")
    print(list(GRID))
    for weights in filter(any, product(*GRID.values())):
        picked = np.mean([truth[(weights @ scores).argmax()] for scores, truth in cases])
        print(f"{picked:.4f} {weights}")


part = sys.argv[2]
with TemporaryDirectory() as folder:
    {"tune": tune, "report": report}[part](enthymemes(Path(sys.argv[1]))[part], Path(folder))
