"""The two kinds of ensemble member, as they predict."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import torch
from safetensors.numpy import load_file

from judgeflow.detect.manifest import SavedMember
from judgeflow.detect.normalise import normalise
from judgeflow.errors import UserError
from judgeflow.local.encoder import CLASSIFIER, Encoder, Floats

HEAD = "head.safetensors"


class Predictor(Protocol):
    def predict(self, texts: Sequence[str]) -> Floats:
        """A row of three probabilities for each text."""


def tokenize(encoder: Encoder, texts: Sequence[str], lowercase: bool) -> list[list[int]]:
    split_words = encoder.tokenizer.normalizeTweet if encoder.is_bertweet else None
    return encoder.tokenize([normalise(text, lowercase, split_words) for text in texts])


class FineTuned:
    def __init__(self, encoder: Encoder, lowercase: bool) -> None:
        self.encoder, self.lowercase = encoder, lowercase

    def predict(self, texts: Sequence[str]) -> Floats:
        return self.encoder.class_probabilities(tokenize(self.encoder, texts, self.lowercase))


class Probe:
    """A linear head on hidden layers of a frozen encoder."""

    def __init__(self, encoder: Encoder, lowercase: bool, layers: list[int]) -> None:
        self.encoder, self.lowercase, self.layers = encoder, lowercase, layers
        self.head: dict[str, Floats] = {}

    def features(self, texts: Sequence[str]) -> Floats:
        return self.encoder.mean_states(tokenize(self.encoder, texts, self.lowercase), self.layers)

    def predict(self, texts: Sequence[str]) -> Floats:
        logits = self.features(texts) @ self.head["weight"].T + self.head["bias"]
        return torch.from_numpy(logits).softmax(dim=-1).numpy()


def load_member(root: Path, member: SavedMember) -> Predictor:
    folder = root / member.folder
    if not folder.is_dir():
        raise UserError(f"The detector in {root} has lost its folder {member.folder}; train again")
    if not member.probe_layers:
        return FineTuned(Encoder(folder, CLASSIFIER), member.lowercase)
    encoder = Encoder(
        member.encoder or folder,
        revision=member.revision,
        num_hidden_layers=max(member.probe_layers),  # the layers above are never read
    )
    probe = Probe(encoder, member.lowercase, member.probe_layers)
    probe.head = dict(load_file(folder / HEAD))
    return probe
