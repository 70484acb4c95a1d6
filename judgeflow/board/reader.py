"""The bundled model that reads a claim: its point, its side, and whether it is a matter of fact."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from judgeflow.detect.fusion import sigmoid
from judgeflow.local.encoder import Encoder, Floats
from judgeflow.reconstruct.local_judge import EMBEDDER

HEADS = "heads.safetensors"
LAYERS = 6, 9, 12  # `checkable` reads all of them, and the others the last


class Reader:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        name, revision = EMBEDDER
        self._encoder = Encoder(name, revision=revision, adapter=folder, predicts_only=True)

    def states(self, claims: Sequence[str]) -> Floats:
        return self._encoder.mean_states(self._encoder.tokenize(claims), LAYERS)

    def read(self, claims: Sequence[str]) -> Floats:
        """For each claim, the fields of `Readings` side by side."""
        heads, states = load_file(self._folder / HEADS), self.states(claims)
        last = np.split(states, len(LAYERS), axis=1)[-1]
        point = last / np.linalg.norm(last, axis=1, keepdims=True)
        side = last @ heads["side.weight"].T + heads["side.bias"]
        checkable = sigmoid(states @ heads["checkable.weight"].T + heads["checkable.bias"])
        return np.hstack([point, side, checkable])
