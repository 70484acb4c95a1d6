"""The two kinds of ensemble member, as they predict."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import torch
from safetensors.numpy import load_file

from judgeflow.detect.manifest import Normalisation, SavedMember
from judgeflow.detect.normalise import READ_AT_MOST, normalise
from judgeflow.errors import UserError
from judgeflow.local.encoder import CLASSIFIER, Encoder, Floats
from judgeflow.text import own_words

HEAD = "head.safetensors"


class Predictor(Protocol):
    def predict(self, texts: Sequence[str]) -> Floats:
        """A row of three probabilities for each text."""


class Style(Protocol):
    """How a member wants its texts."""

    @property
    def lowercase(self) -> bool: ...
    @property
    def normalisation(self) -> Normalisation: ...


def tokenize(encoder: Encoder, texts: Sequence[str], style: Style) -> list[list[int]]:
    if style.normalisation == "none":
        cut = [text[:READ_AT_MOST] for text in texts]
        return encoder.tokenize([text.lower() for text in cut] if style.lowercase else cut)
    if style.normalisation == "own_words":
        texts = [own_words(text) for text in texts]
    split_words = encoder.tokenizer.normalizeTweet if encoder.is_bertweet else str
    return encoder.tokenize([normalise(text, style.lowercase, split_words) for text in texts])


class FineTuned:
    def __init__(self, encoder: Encoder, style: Style) -> None:
        self.encoder, self.style = encoder, style

    def predict(self, texts: Sequence[str]) -> Floats:
        return self.encoder.class_probabilities(tokenize(self.encoder, texts, self.style))


class Probe:
    """A linear head on hidden layers of a frozen encoder."""

    def __init__(self, encoder: Encoder, style: Style, layers: list[int]) -> None:
        self.encoder, self.style, self.layers = encoder, style, layers
        self.head: dict[str, Floats] = {}

    def features(self, texts: Sequence[str]) -> Floats:
        rows = tokenize(self.encoder, texts, self.style)
        return self.encoder.mean_states(rows, self.layers).astype(float)

    def predict(self, texts: Sequence[str]) -> Floats:
        logits = self.features(texts) @ self.head["weight"].T + self.head["bias"]
        return torch.from_numpy(logits).softmax(dim=-1).numpy()


def load_member(root: Path, member: SavedMember) -> Predictor:
    folder = root / member.folder
    if not folder.is_dir():
        raise UserError(
            f"The detector in {root} lacks its folder {member.folder}; train again, or"
            " import the cache export of its run"
        )
    if not member.probe_layers:
        return FineTuned(Encoder(folder, CLASSIFIER, predicts_only=True), member)
    encoder = Encoder(
        member.encoder or folder,
        revision=member.revision,
        predicts_only=True,
        num_hidden_layers=max(member.probe_layers),  # the layers above are never read
    )
    probe = Probe(encoder, member, member.probe_layers)
    probe.head = dict(load_file(folder / HEAD))
    return probe
