"""`judgeflow finetune`: QLoRA as in ArgMine FN section 3.3, whose settings are the defaults."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from transformers.optimization import get_scheduler

from judgeflow.errors import UserError
from judgeflow.llm.weights import (
    MANIFEST,
    PEFT_CONFIG,
    PEFT_WEIGHTS,
    SMALL_BASE,
    Manifest,
    Weights,
)
from judgeflow.local import hub
from judgeflow.local.language_model import LanguageModel
from judgeflow.local.stepping import Stepper, TrainingFailed
from judgeflow.local.tree import log_likelihoods
from judgeflow.progress import SILENT, Progress
from judgeflow.reconstruct.lessons import Lesson, hold_out, lessons, with_schemes
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.records import Annotation
from judgeflow.storage import publish, staging, write_stored

Batch = list[tuple[list[int], list[int]]]

LARGE_BASE = "meta-llama/Llama-3.1-8B-Instruct"
LARGE_BASE_NEEDS = 14 * 2**30
PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]
MIN_TWEETS = 5


@dataclass(frozen=True)
class Settings:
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


def finetune(
    rows: Sequence[Annotation],
    prompts: Prompts,
    settings: Settings,
    output: Path,
    *,
    data_name: str,
    progress: Progress = SILENT,
) -> list[float]:
    """Save an adapter in `output`. Returns the held-out loss before and after each epoch."""
    rows = [replace(row, references=tuple(r for r in row.references if r.role)) for row in rows]
    rows = [row for row in rows if row.references and row.text.strip()]
    if len(rows) < MIN_TWEETS:
        raise UserError(
            f"Fine-tuning needs at least {MIN_TWEETS} tweets with a reconstruction (in"
            f" ann1_implicit, recon1_text or proposition); {data_name} has {len(rows)}"
        )
    weights = _choose_base(settings, progress)
    settings = replace(settings, base=weights.base, four_bit=weights.four_bit)
    hub.load("AutoConfig", weights.base)  # a gated model fails before a folder is made
    draft = staging(output, PEFT_CONFIG)
    rows = with_schemes(rows, prompts, weights, progress)
    train, held = hold_out(rows, settings.held_out, settings.seed)
    progress.note(f"Tuning on {len(train)} tweets, {len(held)} held out ({hub.describe_device()})")

    torch.manual_seed(settings.seed)
    student = LanguageModel(weights)
    chance = random.Random(settings.seed)
    epochs = [
        _batches(lessons(train, prompts, epoch), student, settings.batch_size, chance)
        for epoch in range(settings.epochs)
    ]
    checks = _batches(lessons(held, prompts, 0), student, settings.batch_size, chance)
    model = _add_adapter(student.model, settings)
    try:
        losses = _train(model, epochs, checks, settings, progress)
    except TrainingFailed as cause:
        raise UserError(f"Fine-tuning stopped: {cause}") from None

    state = {name: p.detach().bfloat16() for name, p in model.named_parameters() if p.requires_grad}
    model.save_pretrained(draft, state_dict=state, save_embedding_layers=False)
    write_stored(draft / MANIFEST, Manifest(four_bit=weights.four_bit))
    (draft / "README.md").write_text(_card(settings, data_name, train, held, losses), "utf-8")
    publish(draft, output, ["README.md", MANIFEST, PEFT_WEIGHTS, PEFT_CONFIG])
    return losses


def _choose_base(settings: Settings, progress: Progress) -> Weights:
    cuda = hub.device().type == "cuda"
    base = settings.base
    if not base and cuda and torch.cuda.get_device_properties(0).total_memory >= LARGE_BASE_NEEDS:
        base = LARGE_BASE
    elif not base:
        base = SMALL_BASE
        progress.note(f"No GPU here can hold {LARGE_BASE}, so the base is {SMALL_BASE}")
    if Path(base).is_dir():
        base = str(Path(base).resolve())  # the adapter must find it from any working folder
    return Weights(base, four_bit=cuda if settings.four_bit is None else settings.four_bit)


def _batches(
    of_epoch: Iterable[Lesson], student: LanguageModel, size: int, chance: random.Random
) -> list[Batch]:
    pairs = [(student.prompt_tokens(ask), student.answer_tokens(text)) for ask, text in of_epoch]
    pairs = [pair for pair in pairs if len(pair[0]) <= student.longest_prompt]
    places = {tuple(prompt): chance.random() for prompt, _ in pairs}
    pairs.sort(key=lambda pair: places[tuple(pair[0])])  # shuffled, but a prompt's answers together
    # Neighbours in sorted order share their instructions, which a batch computes once.
    batches = []
    for start in range(0, len(pairs), 32 * size):
        alike = sorted(pairs[start : start + 32 * size])
        batches += [alike[at : at + size] for at in range(0, len(alike), size)]
    chance.shuffle(batches)
    return batches


def _add_adapter(base: Any, settings: Settings) -> Any:
    from peft import LoraConfig, get_peft_model

    if base.device.type == "cuda":  # trades time for the memory that an 8B model needs
        base.gradient_checkpointing_enable({"use_reentrant": False})
    lora = LoraConfig(
        task_type="CAUSAL_LM",
        r=settings.rank,
        lora_alpha=settings.alpha,
        target_modules=PROJECTIONS,
    )
    return get_peft_model(base, lora)


def _train(
    model: Any,
    epochs: list[list[Batch]],
    checks: list[Batch],
    settings: Settings,
    progress: Progress,
) -> list[float]:
    # The model never leaves training mode, even to measure: on a CPU, 4-bit layers that have run
    # in eval mode pass no gradient afterwards. It has no dropout, so the loss is the same.
    model.train()
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer: torch.optim.Optimizer
    if settings.four_bit:
        from bitsandbytes.optim.adamw import AdamW8bit

        optimizer = AdamW8bit(parameters, lr=settings.learning_rate)
    else:
        optimizer = torch.optim.AdamW(parameters, lr=settings.learning_rate, fused=True)
    total = sum(map(len, epochs))
    stepper = Stepper(optimizer, get_scheduler("linear", optimizer, total // 30, total), total)

    def token_losses(batch: Batch) -> torch.Tensor:
        with hub.autocast():
            return -torch.cat(log_likelihoods(model, batch))

    @torch.no_grad()
    def held_out_loss() -> list[float]:
        return [torch.cat(list(map(token_losses, checks))).mean().item()] if checks else []

    losses, done = held_out_loss(), 0
    for epoch, batches in enumerate(epochs, 1):
        for batch in batches:
            token_losses(batch).mean().backward()
            stepper.step()
            progress.update("Tuning", done := done + 1, total)
        if after := held_out_loss():
            losses += after
            progress.note(f"Epoch {epoch}: held-out loss {after[0]:.3f}, from {losses[0]:.3f}")
    return losses


def _card(
    settings: Settings,
    data_name: str,
    train: Sequence[Annotation],
    held: Sequence[Annotation],
    losses: list[float],
) -> str:
    lines = [
        "# judgeflow generator\n",
        f"A LoRA adapter for `{settings.base}` that states the unsaid part of a tweet's argument."
        " It writes the author's view, which may be false or hostile, and never a fact.\n",
        "## Data\n",
        f"{data_name}: {sum(len(row.references) for row in train)} reconstructions of"
        f" {len(train)} tweets.\n",
        "## Settings\n",
        *(f"- {name}: {value}" for name, value in asdict(settings).items()),
    ]
    if losses:
        by_epoch = ", ".join(f"{loss:.3f}" for loss in losses)
        lines.append(f"\nLoss on {len(held)} held-out tweets, before and by epoch: {by_epoch}.")
    return "\n".join(lines) + "\n"
