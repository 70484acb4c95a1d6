"""Sentence vectors, and whether one text contradicts another, through sentence-transformers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

from judgeflow.local import hub
from judgeflow.local.encoder import PAD_TO, Floats, by_length, skip_unread_tokens
from judgeflow.local.inference import fastest

MAX_TOKENS = 256


def _load(kind: Any, name: str, revision: str | None) -> Any:
    def load(dtype: torch.dtype) -> Any:
        options = {"dtype": dtype, "use_kernels": False}
        return kind(name, revision=revision, device=hub.device().type, model_kwargs=options)

    def read(model: Any, text: str) -> object:
        if kind is CrossEncoder:
            return model.predict([(text, text.rpartition(". ")[2])], show_progress_bar=False)
        return model.encode([text], show_progress_bar=False)

    with hub.loading(name):
        model = fastest(load, read)
    model.max_seq_length = MAX_TOKENS
    if kind is CrossEncoder:
        skip_unread_tokens(model.model)
    return model


def _apply(model: Any, items: Sequence[Any], **options: Any) -> Floats:
    """To texts, or to pairs of them."""
    call = model.predict if isinstance(model, CrossEncoder) else model.encode
    options |= {"convert_to_tensor": True, "show_progress_bar": False}
    options["processing_kwargs"] = {"text": {"pad_to_multiple_of": PAD_TO}}
    tokens = model.tokenizer(list(items), truncation=True, max_length=MAX_TOKENS)["input_ids"]
    return by_length(
        [len(each) for each in tokens],
        lambda places: call([items[at] for at in places], batch_size=len(places), **options),
    )


class Embedder:
    def __init__(self, name: str, revision: str | None) -> None:
        self._model = _load(SentenceTransformer, name, revision)

    def embed(self, texts: Sequence[str]) -> Floats:
        """Vectors of length 1."""
        vectors = _apply(self._model, texts)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


class Entailment:
    def __init__(self, name: str, revision: str | None) -> None:
        self._model = _load(CrossEncoder, name, revision)

    def relations(self, pairs: Sequence[tuple[str, str]]) -> list[dict[str, float]]:
        """For each premise and hypothesis, the chances of entailment, contradiction and neutral."""
        rows = torch.from_numpy(_apply(self._model, pairs))
        names = self._model.config.id2label
        return [
            {names[index].lower(): share for index, share in enumerate(row)}
            for row in rows.softmax(-1).tolist()
        ]


class Reranker:
    def __init__(self, name: str, revision: str | None) -> None:
        self._model = _load(CrossEncoder, name, revision)

    def relevance(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """For each query and text, a logit."""
        return _apply(self._model, pairs, activation_fn=torch.nn.Identity())
