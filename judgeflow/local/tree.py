"""Run many token sequences through a causal model as one tree.

What sequences have in common (the instructions, or a tweet and its several samples) is computed
once and nothing is padded. The attention mask lets each token see its ancestors alone, so the
logits are those that each sequence would get by itself.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch

ROOT = -1
# In other families something besides the mask, such as a convolution, sees a token's neighbours.
FAMILIES = {"llama", "mistral", "qwen2", "qwen3", "smollm3"}


def is_exact_for(config: Any) -> bool:
    return config.model_type in FAMILIES and not getattr(config, "sliding_window", None)


class Tree:
    def __init__(self, model: Any, keep_cache: bool = False) -> None:
        self._model, self._keep_cache = model, keep_cache
        self._cache = None
        self._sees: list[int] = []  # for each node, a bit for itself and for each ancestor
        self._new: dict[tuple[int, int], int] = {}  # (parent, token) to node, until it is fed

    def add(self, tokens: Iterable[int], after: int = ROOT) -> list[int]:
        """Add a branch, and return its nodes."""
        nodes = []
        for token in tokens:
            node = self._new.setdefault((after, token), len(self._sees))
            if node == len(self._sees):
                self._sees.append((0 if after == ROOT else self._sees[after]) | 1 << node)
            nodes.append(after := node)
        return nodes

    def logits(self, nodes: Sequence[int]) -> torch.Tensor:
        """Feed the nodes added since the last call. Returns what follows these among them."""
        wanted, places = torch.tensor(nodes, device=self._model.device).unique(return_inverse=True)
        output = self._feed(logits_to_keep=wanted - (len(self._sees) - len(self._new)))
        logits: torch.Tensor = output.logits[0, places].float()
        return logits

    def states(self, layers: Sequence[int]) -> list[torch.Tensor]:
        """Feed the new nodes only so far up. Returns each of these layers' output for them."""
        config = self._model.config
        # One more, as the last layer's output comes normalised.
        depth, config.num_hidden_layers = config.num_hidden_layers, max(layers) + 1
        try:
            states = self._feed(logits_to_keep=1, output_hidden_states=True).hidden_states
        finally:
            config.num_hidden_layers = depth
        return [states[layer][0] for layer in layers]

    def _feed(self, **options: Any) -> Any:
        device, dtype = self._model.device, self._model.get_decoder().norm.weight.dtype
        size = len(self._sees)
        first = size - len(self._new)
        sees = self._sees[first:]
        packed = b"".join(bits.to_bytes(-(-size // 8), "little") for bits in sees)
        rows = np.frombuffer(packed, np.uint8).reshape(len(sees), -1)
        hidden = torch.from_numpy(np.unpackbits(rows, axis=1, count=size, bitorder="little") == 0)
        mask = torch.zeros(hidden.shape, dtype=dtype).masked_fill_(hidden, torch.finfo(dtype).min)
        output = self._model(
            input_ids=torch.tensor([[token for _, token in self._new]], device=device),
            position_ids=torch.tensor([[bits.bit_count() - 1 for bits in sees]], device=device),
            attention_mask=mask[None, None].to(device),
            cache=self._cache,
            use_cache=self._keep_cache,
            **options,
        )
        self._cache = output.cache
        self._new = {}
        return output
