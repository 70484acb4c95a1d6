"""Run a text encoder over many short texts."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers.utils.hub import cached_file

from judgeflow.local import hub
from judgeflow.local.inference import fastest

Floats = NDArray[np.floating[Any]]
Batch = dict[str, torch.Tensor]

CLASSIFIER = "AutoModelForSequenceClassification"
MAX_TOKENS = 128  # BERTweet's limit, which its tokenizer does not know
BATCH_TOKENS = 1536
PAD_TO = 4
READ_THE_FIRST_TOKEN = {"bert", "roberta", "xlm-roberta"}


class Encoder:
    """A model with its tokenizer."""

    def __init__(
        self,
        name: str | Path,
        kind: str = "AutoModel",
        revision: str | None = None,
        dtype: torch.dtype | None = None,
        predicts_only: bool = False,
        adapter: Path | None = None,
        **options: Any,
    ) -> None:
        """One that `predicts_only` is quicker, and can be neither trained nor saved."""
        # BERTweet's repositories do not all name their tokenizer; its merges file gives it away.
        with hub.loading(name):
            self.is_bertweet = bool(
                cached_file(
                    name,
                    "bpe.codes",
                    revision=revision,
                    _raise_exceptions_for_missing_entries=False,
                )
            )
        tokenizer = "BertweetTokenizer" if self.is_bertweet else "AutoTokenizer"
        self.tokenizer = hub.load(tokenizer, name, revision=revision)

        def load(dtype: torch.dtype) -> Any:
            first = torch.float32 if adapter else dtype
            self.model = hub.load(kind, name, revision=revision, dtype=first, **options)
            if adapter:
                hub.import_bitsandbytes()
                from peft import PeftModel

                self.model = PeftModel.from_pretrained(self.model, adapter).merge_and_unload()
                self.model.to(dtype)
            return self.model

        def read(model: Any, text: str) -> object:
            return model(input_ids=torch.tensor(self.tokenize([text])))

        if predicts_only:  # one from the hub is the starter's, which shares the memory
            fastest(load, read, half_size=not Path(name).is_dir())
        else:
            load(dtype or hub.precision())
        self.model.to(hub.device()).eval()
        if kind == CLASSIFIER:
            skip_unread_tokens(self.model)

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        positions = getattr(self.model.config, "max_position_embeddings", MAX_TOKENS + 2)
        limit = min(MAX_TOKENS, positions - 2)
        encoded = self.tokenizer(
            list(texts), truncation=True, max_length=limit, split_special_tokens=True
        )
        return list(encoded["input_ids"])

    def pad(self, rows: Sequence[list[int]]) -> Batch:
        width = _padded(max(map(len, rows)))
        ids = [row + [self.tokenizer.pad_token_id] * (width - len(row)) for row in rows]
        mask = [[1] * len(row) + [0] * (width - len(row)) for row in rows]
        return {
            "input_ids": torch.tensor(ids, device=self.model.device),
            "attention_mask": torch.tensor(mask, device=self.model.device),
        }

    @torch.inference_mode()
    def map(self, rows: Sequence[list[int]], forward: Callable[[Batch], torch.Tensor]) -> Floats:
        def compute(places: list[int]) -> torch.Tensor:
            return forward(self.pad([rows[place] for place in places]))

        return by_length([len(row) for row in rows], compute)

    def class_probabilities(self, rows: Sequence[list[int]]) -> Floats:
        """For a model loaded as a `CLASSIFIER`."""
        return self.map(rows, lambda batch: self.model(**batch).logits.float().softmax(-1))

    def mean_states(self, rows: Sequence[list[int]], layers: Sequence[int] = (-1,)) -> Floats:
        """Each text's mean over tokens of these hidden layers, side by side."""

        def pool(batch: Batch) -> torch.Tensor:
            states = self.model(**batch, output_hidden_states=True).hidden_states
            mask = batch["attention_mask"][..., None].float()
            return torch.cat([(states[at] * mask).sum(1) / mask.sum(1) for at in layers], dim=1)

        return self.map(rows, pool)

    def embed(self, texts: Sequence[str]) -> Floats:
        """Sentence vectors of length 1."""
        vectors = self.mean_states(self.tokenize(texts))
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        if self.is_bertweet:
            # Its own saving drops a column that its loading expects, after which no merge
            # matches and every word silently falls apart into letters.
            shutil.copyfile(self.tokenizer.merges_file, folder / "bpe.codes")
            shutil.copyfile(self.tokenizer.vocab_file, folder / "vocab.txt")


def skip_unread_tokens(classifier: Any) -> None:
    """Its head reads the first token alone, so after the last attention the others can stop."""
    if classifier.config.model_type in READ_THE_FIRST_TOKEN:
        classifier.base_model.encoder.layer[-1].attention.register_forward_hook(
            lambda _, __, output: (output[0][:, :PAD_TO], *output[1:])
        )


def by_length(lengths: Sequence[int], compute: Callable[[list[int]], torch.Tensor]) -> Floats:
    """A row for each text, computed in batches of the places of texts with one padded length.

    Little is spent on padding, and as a text's padding depends on that text alone, its
    neighbours do not change how its numbers are rounded.
    """
    alike = defaultdict(list)
    for place, length in enumerate(lengths):
        alike[_padded(length)].append(place)
    order, outputs = [], []
    for length, places in alike.items():
        size = BATCH_TOKENS * (1 if hub.device().type == "cpu" else 16) // length
        for start in range(0, len(places), size):
            outputs.append(compute(batch := places[start : start + size]).float().cpu())
            order += batch
    return torch.cat(outputs).numpy()[np.argsort(order)]


def _padded(length: int) -> int:
    return -(-length // PAD_TO) * PAD_TO
