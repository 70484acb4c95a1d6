"""Ask a natural-language-inference model whether one text contradicts another."""

from collections.abc import Sequence
from typing import Any

from judgeflow.local.encoder import CLASSIFIER, Encoder, Floats


class Entailment:
    def __init__(self, name: str, **options: Any) -> None:
        self._encoder = Encoder(name, CLASSIFIER, **options)
        self.contradiction: int = self._encoder.model.config.label2id["contradiction"]

    def probabilities(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """A row for each premise and hypothesis, in which `contradiction` is a column."""
        return self._encoder.class_probabilities(self._encoder.tokenize(pairs))
