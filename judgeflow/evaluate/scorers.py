"""How alike two sentences are, by the task's two measures."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Pair = tuple[str, str]
Scorer = Callable[[list[Pair]], list[float]]

ROSCOE = "facebook/roscoe-512-roberta-base"
BERTSCORE = "roberta-large"
BERTSCORE_LAYERS = {"roberta-large": 17, "roberta-base": 10}  # the metric's own choices


def sentence_scorers(
    embedder: str | None, bertscore: str | None = None
) -> Iterator[tuple[str, str, str, Scorer]]:
    """Each with its key, title and model, and loaded in its turn. `embedder` replaces both."""
    name = embedder or ROSCOE
    yield (
        "similarity",
        "ROSCOE-SS" if name == ROSCOE else "Similarity",
        name,
        embedding_scorer(name),
    )
    name = bertscore or (BERTSCORE if name == ROSCOE else name)
    yield "bertscore", "BERTScore", name, bert_scorer(name)


def contradiction_scorer(name: str, revision: str | None) -> Scorer:
    """The chance that the first sentence contradicts the second."""
    from judgeflow.local.sentences import Entailment

    model = Entailment(name, revision)
    return lambda pairs: [
        each["contradiction"] for each in model.relations([p[::-1] for p in pairs])
    ]


def embedding_scorer(name: str) -> Scorer:
    """ROSCOE-SS's formula: (1 + cosine) / 2 of the means over tokens."""
    import torch

    from judgeflow.local.encoder import Encoder

    encoder = Encoder(name, dtype=torch.float32)
    vectors: dict[str, Any] = {}

    def score(pairs: list[Pair]) -> list[float]:
        if texts := list({text: None for pair in pairs for text in pair if text not in vectors}):
            vectors.update(zip(texts, encoder.embed(texts), strict=True))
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
        predicted, gold = (encoder.pad(encoder.tokenize([text])) for text in pair)
        model = encoder.model
        scores = bert_score(
            predicted, gold, model=model, user_forward_fn=states, device=model.device
        )
        return float(torch.as_tensor(scores["f1"]))

    # One pair a call: given more, torchmetrics sorts each side by length and mixes up the pairs.
    return lambda pairs: [score_pair(pair) for pair in pairs]
