"""Have a chat model write sentences, or choose among given answers."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import torch

from judgeflow.errors import OutOfMemory
from judgeflow.local import batches, hub
from judgeflow.local.language_model import LanguageModel

TOP_K = 50
SENTENCE_TOKENS = 80
JSON_TOKENS = 512
# A full stop after four small letters ends no common abbreviation.
SENTENCE_END = re.compile(r"[a-z]{4}[.!?]\s*$|[^:\s] *\n")
THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)


class Prompt(Protocol):
    @property
    def messages(self) -> list[dict[str, str]]: ...
    @property
    def temperature(self) -> float: ...
    @property
    def max_tokens(self) -> int: ...
    @property
    def schema(self) -> Any: ...
    @property
    def choices(self) -> tuple[str, ...]: ...


@dataclass(frozen=True)
class Answer:
    text: str
    cut_short: bool = False
    probabilities: dict[str, float] | None = None
    """Of each of the prompt's choices."""
    likelihood: float | None = None
    """Of a written answer: its tokens' mean log-probability."""


@dataclass
class Draft:
    prompt: Prompt
    rng: random.Random
    """Each sample has its own, so that the others do not change its draws."""
    tokens: list[int] = field(default_factory=list)
    log_probability: float = 0.0


@torch.inference_mode()
def answer(model: LanguageModel, wanted: Sequence[tuple[Prompt, int]]) -> list[Answer]:
    """For each prompt, the sample with that index. All are computed as one batch, if it fits."""
    try:
        free = iter(_write(model, [each for each in wanted if not each[0].choices]))
        return [_choose(model, prompt) if prompt.choices else next(free) for prompt, _ in wanted]
    except (RuntimeError, MemoryError) as error:
        if not hub.is_out_of_memory(error):
            raise
    hub.release_memory()  # only here, as the error held on to the batch
    if len(wanted) == 1:
        raise OutOfMemory("the local model ran out of memory")
    half = len(wanted) // 2
    return answer(model, wanted[:half]) + answer(model, wanted[half:])


def _choose(model: LanguageModel, prompt: Prompt) -> Answer:
    """Follow the likeliest token. Choices that part from that path share their branch equally."""
    spellings = {choice: model.answer_tokens(choice) for choice in prompt.choices}
    batch = batches.start(model.model, [model.prompt_tokens(prompt.messages)])
    left, place, mass = list(spellings), 0, 1.0
    probabilities = dict.fromkeys(left, 1.0)
    while True:
        branches: dict[int, list[str]] = {}
        for choice in left:
            branches.setdefault(spellings[choice][place], []).append(choice)
        shares = dict(zip(branches, batch.logits[0, [*branches]].softmax(-1).tolist(), strict=True))
        for token, choices in branches.items():
            probabilities |= dict.fromkeys(choices, round(mass * shares[token] / len(choices), 4))
        token = max(shares, key=shares.__getitem__)
        left, place, mass = branches[token], place + 1, mass * shares[token]
        if len(left) == 1 or token in model.ends:
            return Answer(left[0], probabilities=probabilities)
        batch.extend({0: token})


def _write(model: LanguageModel, wanted: Sequence[tuple[Prompt, int]]) -> list[Answer]:
    if not wanted:
        return []
    drafts = {
        row: Draft(prompt, random.Random(f"{index} {prompt.temperature} {prompt.messages}"))
        for row, (prompt, index) in enumerate(wanted)
    }
    batch = batches.start(model.model, [model.prompt_tokens(p.messages) for p, _ in wanted])
    answers: dict[int, Answer] = {}
    while True:
        tokens = _draw(batch.logits, [*drafts.values()])
        for row, token, logs in zip([*drafts], tokens, batch.logits.log_softmax(-1), strict=True):
            drafts[row].tokens.append(token)
            drafts[row].log_probability += logs[token].item()
            if finished := _finished(model, drafts[row]):
                answers[row] = finished
                del drafts[row]
        if not drafts:
            return [answers[row] for row in sorted(answers)]
        batch.extend({row: draft.tokens[-1] for row, draft in drafts.items()})


def _draw(logits: torch.Tensor, drafts: list[Draft]) -> list[int]:
    top = logits.topk(TOP_K)
    temperatures = torch.tensor([[max(draft.prompt.temperature, 1e-4)] for draft in drafts])
    cumulative = (top.values.cpu() / temperatures).softmax(-1).cumsum(-1)
    draws = torch.tensor([[draft.rng.random()] for draft in drafts])
    picks = torch.searchsorted(cumulative, draws).clamp(max=TOP_K - 1)
    return top.indices.cpu().gather(1, picks).flatten().tolist()


def _finished(model: LanguageModel, draft: Draft) -> Answer | None:
    whole = model.tokenizer.decode(draft.tokens, skip_special_tokens=True)
    text, is_json = THINKING.sub("", whole), draft.prompt.schema is not None
    if draft.tokens[-1] in model.ends or (not is_json and SENTENCE_END.search(text)):
        return Answer(text.strip(), likelihood=round(draft.log_probability / len(draft.tokens), 3))
    longest = JSON_TOKENS if is_json or text != whole else SENTENCE_TOKENS
    if len(draft.tokens) >= min(draft.prompt.max_tokens, longest):
        return Answer(text.strip(), cut_short=True)
    return None
