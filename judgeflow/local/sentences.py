"""Sentence vectors, and whether one text contradicts another, through sentence-transformers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

from judgeflow.local import hub
from judgeflow.local.encoder import Floats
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
    return model


class Embedder:
    def __init__(self, name: str, revision: str | None) -> None:
        self._model = _load(SentenceTransformer, name, revision)

    def embed(self, texts: Sequence[str]) -> Floats:
        """Vectors of length 1."""
        vectors = self._model.encode(list(texts), show_progress_bar=False)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


class Entailment:
    def __init__(self, name: str, revision: str | None) -> None:
        self._model = _load(CrossEncoder, name, revision)

    def relations(self, pairs: Sequence[tuple[str, str]]) -> list[dict[str, float]]:
        """For each premise and hypothesis, the chances of entailment, contradiction and neutral."""
        rows = self._model.predict(list(pairs), convert_to_tensor=True, show_progress_bar=False)
        names = self._model.config.id2label
        return [
            {names[index].lower(): share for index, share in enumerate(row)}
            for row in rows.float().softmax(-1).tolist()
        ]


class Reranker:
    def __init__(self, name: str, revision: str | None) -> None:
        self._model = _load(CrossEncoder, name, revision)

    def relevance(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """For each query and text, a logit."""
        raw = torch.nn.Identity()
        return np.asarray(
            self._model.predict(list(pairs), activation_fn=raw, show_progress_bar=False)
        )
