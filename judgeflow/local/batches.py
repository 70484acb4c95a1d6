"""Run several token sequences through a causal model: as a tree where that is exact."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import torch
from torch.nn.utils.rnn import pad_sequence

from judgeflow.local.tree import Tree, is_exact_for

Tokens = list[int]


class Batch(Protocol):
    logits: torch.Tensor
    """What follows each prompt and, after `extend`, each sequence that was extended."""

    def extend(self, tokens: Mapping[int, int]) -> None:
        """Add a token to the sequences with these numbers. The others have ended."""


class TreeBatch:
    def __init__(self, model: Any, prompts: Sequence[Tokens]) -> None:
        self._tree = Tree(model, keep_cache=True)
        self._nodes = [self._tree.add(prompt)[-1] for prompt in prompts]
        self.logits = self._tree.logits(self._nodes)

    def extend(self, tokens: Mapping[int, int]) -> None:
        for row, token in tokens.items():
            (self._nodes[row],) = self._tree.add([token], after=self._nodes[row])
        self.logits = self._tree.logits([self._nodes[row] for row in tokens])


class PlainBatch:
    def __init__(self, model: Any, prompts: Sequence[Tokens]) -> None:
        self._model, self._cache = model, None
        self._mask = _padded([[1] * len(prompt) for prompt in prompts], "left", model)
        self.logits = self._feed(_padded(prompts, "left", model))

    def extend(self, tokens: Mapping[int, int]) -> None:
        self._mask = torch.nn.functional.pad(self._mask, (0, 1), value=1)
        column = [[tokens.get(row, 0)] for row in range(len(self._mask))]
        self.logits = self._feed(torch.tensor(column, device=self._model.device))[list(tokens)]

    def _feed(self, ids: torch.Tensor) -> torch.Tensor:
        output = self._model(
            input_ids=ids,
            attention_mask=self._mask,
            position_ids=(self._mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :],
            cache=self._cache,
            use_cache=True,
            logits_to_keep=1,
        )
        self._cache = output.cache
        logits: torch.Tensor = output.logits[:, -1].float()
        return logits


def start(model: Any, prompts: Sequence[Tokens]) -> Batch:
    return TreeBatch(model, prompts) if is_exact_for(model.config) else PlainBatch(model, prompts)


def answer_losses(model: Any, pairs: Sequence[tuple[Tokens, Tokens]]) -> torch.Tensor:
    """The negative log-probability of each token of each answer, given its prompt."""
    sequences = [(prompt + answer[:-1], len(prompt) - 1) for prompt, answer in pairs]
    if is_exact_for(model.config):
        tree = Tree(model)
        logits = tree.logits([node for tokens, at in sequences for node in tree.add(tokens)[at:]])
    else:
        ids = _padded([tokens for tokens, _ in sequences], "right", model)
        rows = zip(model(input_ids=ids, use_cache=False).logits, sequences, strict=True)
        logits = torch.cat([row[at : len(tokens)] for row, (tokens, at) in rows]).float()
    targets = torch.tensor([token for _, answer in pairs for token in answer], device=logits.device)
    return torch.nn.functional.cross_entropy(logits, targets, reduction="none")


def _padded(rows: Sequence[Tokens], side: str, model: Any) -> torch.Tensor:
    tensors = [torch.tensor(row, device=model.device) for row in rows]
    return pad_sequence(tensors, batch_first=True, padding_side=side)
