"""A Llama-style chat model that answers many requests at once."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Self

import torch

from judgeflow.errors import UserError, require
from judgeflow.llm.protocol import Request, Sample
from judgeflow.llm.weights import Weights
from judgeflow.local import hub
from judgeflow.local.tree import Tree

TOP_K = 50
SENTENCE_TOKENS = 80
JSON_TOKENS = 512
TREE_TOKENS = 4096  # attention over a tree grows with its square
# A full stop after four small letters ends no common abbreviation.
SENTENCE_END = re.compile(r"[a-z]{4}[.!?]\s*$|[^:\s] *\n")


@dataclass
class Draft:
    """A sample being written."""

    request: Request
    prompt: list[int]
    chance: random.Random
    node: int = 0
    tokens: list[int] = field(default_factory=list)
    sample: Sample | None = None


class LanguageModel:
    def __init__(self, weights: Weights) -> None:
        """The base model alone, without its adapter."""
        options: dict[str, Any] = {"dtype": hub.precision(), "device_map": hub.device().type}
        if weights.four_bit:
            require("bitsandbytes", "qlora", "a 4-bit model")
            from transformers import BitsAndBytesConfig

            options["quantization_config"] = BitsAndBytesConfig(
                load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=hub.precision()
            )
        base, revision = weights.base, weights.revision
        self.model = hub.load("AutoModelForCausalLM", base, revision=revision, **options)
        self.tokenizer = hub.load("AutoTokenizer", base, revision=revision)
        if not self.tokenizer.chat_template:
            raise UserError(f"{base} has no chat template; choose an instruction-tuned model")
        ends = self.model.generation_config.eos_token_id
        self._ends = {self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self.longest_prompt = min(TREE_TOKENS, self.model.config.max_position_embeddings)

    @classmethod
    def for_inference(cls, weights: Weights) -> Self:
        loaded = cls(weights)
        if weights.adapter:
            from peft import PeftModel

            tuned = PeftModel.from_pretrained(loaded.model, str(weights.adapter))
            # Merged into 4-bit weights, an adapter would be rounded away.
            loaded.model = tuned if weights.four_bit else tuned.merge_and_unload()
        loaded.model.eval()
        return loaded

    def prompt_tokens(self, request: Request) -> list[int]:
        chat = self.tokenizer.apply_chat_template(request.messages, add_generation_prompt=True)
        return list(chat["input_ids"])

    def answer_tokens(self, text: str) -> list[int]:
        tokens = self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        return [*tokens, self.tokenizer.eos_token_id]

    @torch.inference_mode()
    def answer(self, jobs: Sequence[tuple[Request, Sequence[int]]]) -> list[list[Sample]]:
        """For each request, the samples with its indices; none if the prompt is too long."""
        drafts = []
        for request, indices in jobs:
            prompt = self.prompt_tokens(request)
            fits = len(prompt) <= self.longest_prompt
            drafts.append(
                [
                    Draft(request, prompt, random.Random(f"{i}{request.user}"))
                    for i in indices
                    if fits
                ]
            )
        every = [draft for of_job in drafts for draft in of_job]
        for group in _groups([draft for draft in every if draft.request.choices]):
            self._choose(group)
        for group in _groups([draft for draft in every if not draft.request.choices]):
            self._write(group)
        return [[draft.sample for draft in of_job if draft.sample] for of_job in drafts]

    def _choose(self, drafts: list[Draft]) -> None:
        """Extend each answer by its likeliest token among those that lead to a choice."""
        tree = self._plant(drafts)
        spellings = {
            choice: self.answer_tokens(choice)
            for choice in {choice for draft in drafts for choice in draft.request.choices}
        }

        def open_to(draft: Draft) -> list[str]:
            so_far = draft.tokens
            return [c for c in draft.request.choices if spellings[c][: len(so_far)] == so_far]

        while drafts:
            for draft, logits in zip(drafts, tree.logits([d.node for d in drafts]), strict=True):
                allowed = [spellings[choice][len(draft.tokens)] for choice in open_to(draft)]
                draft.tokens.append(allowed[int(logits[allowed].argmax())])
                if len(left := open_to(draft)) == 1 or draft.tokens[-1] in self._ends:
                    draft.sample = Sample(left[0])
            drafts = _grow(tree, drafts)

    def _write(self, drafts: list[Draft]) -> None:
        tree = self._plant(drafts)
        while drafts:
            top = tree.logits([draft.node for draft in drafts]).topk(TOP_K)
            heat = torch.tensor([[max(draft.request.temperature, 1e-4)] for draft in drafts])
            cumulative = (top.values.cpu() / heat).softmax(-1).cumsum(-1)
            # Each sample has its own generator, so its neighbours do not change its draws.
            draws = torch.tensor([[draft.chance.random()] for draft in drafts])
            picks = torch.searchsorted(cumulative, draws).clamp(max=TOP_K - 1)
            tokens = top.indices.cpu().gather(1, picks).flatten().tolist()
            for draft, token in zip(drafts, tokens, strict=True):
                draft.tokens.append(token)
                draft.sample = self._finished(draft)
            drafts = _grow(tree, drafts)

    def _plant(self, drafts: list[Draft]) -> Tree:
        tree = Tree(self.model, keep_cache=True)
        for draft in drafts:
            draft.node = tree.add(draft.prompt)[-1]
        return tree

    def _finished(self, draft: Draft) -> Sample | None:
        text = self.tokenizer.decode(draft.tokens, skip_special_tokens=True)
        is_json = draft.request.schema is not None
        if draft.tokens[-1] in self._ends or (not is_json and SENTENCE_END.search(text)):
            return Sample(text.strip())
        limit = min(draft.request.max_tokens, JSON_TOKENS if is_json else SENTENCE_TOKENS)
        return Sample(text.strip(), "length") if len(draft.tokens) >= limit else None


def _grow(tree: Tree, drafts: list[Draft]) -> list[Draft]:
    """Add the unfinished drafts' newest tokens to the tree, and return those drafts."""
    unfinished = [draft for draft in drafts if not draft.sample]
    for draft in unfinished:
        (draft.node,) = tree.add(draft.tokens[-1:], after=draft.node)
    return unfinished


def _groups(drafts: list[Draft]) -> Iterator[list[Draft]]:
    """Split only where long prompts would make one tree too large."""
    group: list[Draft] = []
    size = 0
    for draft in drafts:
        shared = group[-1].prompt if group else []
        pairs = zip(draft.prompt, shared, strict=False)
        size += len(draft.prompt) - sum(1 for _ in takewhile(lambda p: p[0] == p[1], pairs))
        if group and size > TREE_TOKENS:
            yield group
            group, size = [], len(draft.prompt)
        group.append(draft)
    if group:
        yield group
