"""Teach a causal model's adapter a list of prompts and answers."""

import random
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from transformers.optimization import get_scheduler

from judgeflow.local import hub
from judgeflow.local.batches import Tokens, answer_losses
from judgeflow.local.language_model import LanguageModel
from judgeflow.progress import Progress
from judgeflow.training.checkpoint import Checkpoint
from judgeflow.training.examples import Example
from judgeflow.training.stepping import Stepper

Batch = list[tuple[Tokens, Tokens]]

PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]


@dataclass(frozen=True)
class Settings:
    """The defaults are those of ArgMine FN's section 3.3."""

    base: str | None = None
    four_bit: bool | None = None
    """By default on CUDA alone: elsewhere it saves memory that is not short, and costs time."""
    rank: int = 16
    alpha: int = 32
    learning_rate: float = 2e-4
    epochs: int = 3
    batch_size: int = 8
    held_out: float = 0.1
    seed: int = 42
    frozen_layers: int = 0
    """The lowest layers get no adapter, and so need no backward pass."""
    schemes_every: int = 3
    """One tweet in this many also teaches the choice of its scheme."""


def in_batches(
    by_tweet: Iterable[list[Example]], model: LanguageModel, size: int, rng: random.Random
) -> list[Batch]:
    tweets = list(by_tweet)
    rng.shuffle(tweets)
    pairs = [
        (prompt, model.answer_tokens(text))
        for examples in tweets
        for request, text in examples
        if len(prompt := model.prompt_tokens(request.messages)) <= model.longest_prompt
    ]
    # Neighbours in sorted order begin alike, and a batch computes what they share once.
    batches = []
    for start in range(0, len(pairs), 32 * size):
        alike = sorted(pairs[start : start + 32 * size])
        batches += [alike[at : at + size] for at in range(0, len(alike), size)]
    rng.shuffle(batches)
    return batches


def add_adapter(base: Any, settings: Settings) -> Any:
    from peft import LoraConfig, get_peft_model

    if base.device.type == "cuda":  # trades time for the memory that an 8B model needs
        base.gradient_checkpointing_enable({"use_reentrant": False})
    layers = list(range(settings.frozen_layers, base.config.num_hidden_layers))
    lora = LoraConfig(
        task_type="CAUSAL_LM",
        r=settings.rank,
        lora_alpha=settings.alpha,
        target_modules=PROJECTIONS,
        layers_to_transform=layers if settings.frozen_layers else None,
    )
    return get_peft_model(base, lora)


def make_optimizer(model: Any, settings: Settings) -> torch.optim.Optimizer:
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    if settings.four_bit and hub.device().type != "mps":  # which has no kernel for it
        from bitsandbytes.optim.adamw import AdamW8bit

        return AdamW8bit(parameters, lr=settings.learning_rate)
    return torch.optim.AdamW(parameters, lr=settings.learning_rate, fused=True)


def teach(
    model: Any,
    epochs: list[list[Batch]],
    checks: list[Batch],
    settings: Settings,
    draft: Path,
    progress: Progress,
) -> list[float]:
    """Returns the loss on `checks`, before and after each epoch."""
    # The model never leaves training mode, even to measure: on a CPU, 4-bit layers that have run
    # in eval mode pass no gradient afterwards. It has no dropout, so the loss is the same.
    model.train()
    steps = [
        (batch, epoch if place == len(batches) else None)
        for epoch, batches in enumerate(epochs, 1)
        for place, batch in enumerate(batches, 1)
    ]
    optimizer, total = make_optimizer(model, settings), len(steps)
    stepper = Stepper(optimizer, get_scheduler("linear", optimizer, total // 30, total), total)

    def token_losses(batch: Batch) -> torch.Tensor:
        with hub.autocast():
            return answer_losses(model, batch)

    @torch.no_grad()
    def held_out_loss() -> list[float]:
        return [torch.cat(list(map(token_losses, checks))).mean().item()] if checks else []

    checkpoint = Checkpoint(draft, asdict(settings), epochs, checks)
    if saved := checkpoint.load(stepper):
        progress.note(f"Resuming the interrupted tuning after step {saved['done']} of {total}")
    done, losses = (saved["done"], saved["losses"]) if saved else (0, held_out_loss())
    for step, (batch, ended_epoch) in enumerate(steps[done:], done + 1):
        stepper.backward(token_losses(batch).mean())
        stepper.step()
        losses += held_out_loss() if ended_epoch else []
        if ended_epoch or checkpoint.is_due():
            checkpoint.save(stepper, {"done": step, "losses": losses})
        if ended_epoch and losses:
            before, after = losses[0], losses[-1]
            progress.note(f"Epoch {ended_epoch}: held-out loss {after:.3f}, from {before:.3f}")
        progress.update("Tuning", step, total)
    return list(losses)
