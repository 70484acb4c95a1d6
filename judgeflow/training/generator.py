"""`judgeflow finetune`: from reconstructions to a saved adapter."""

import random
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch

from judgeflow.config import Config
from judgeflow.errors import UserError
from judgeflow.local import hub
from judgeflow.local.language_model import LanguageModel
from judgeflow.local.weights import (
    MANIFEST,
    PEFT_CONFIG,
    PEFT_WEIGHTS,
    SMALL_BASE,
    Manifest,
    Weights,
)
from judgeflow.progress import SILENT, Progress
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.records import Annotation
from judgeflow.store.files import publish, staging, write_stored
from judgeflow.training.examples import examples, hold_out, with_schemes
from judgeflow.training.lora import Batch, Settings, add_adapter, in_batches, teach
from judgeflow.training.stepping import TrainingFailed

LARGE_BASE = "meta-llama/Llama-3.1-8B-Instruct"
LARGE_BASE_NEEDS = 14 * 2**30
MIN_TWEETS = 5


def finetune(
    rows: Sequence[Annotation],
    config: Config,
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
    prompts, weights = Prompts(config), _choose_base(settings, progress)
    settings = replace(settings, base=weights.base, four_bit=weights.four_bit)
    hub.load("AutoConfig", weights.base)  # a gated model fails before a folder is made
    draft = staging(output, PEFT_CONFIG)
    rows = with_schemes(rows, config, weights, draft, progress)
    train, held = hold_out(rows, settings.held_out, settings.seed)
    progress.note(f"Tuning on {len(train)} tweets, {len(held)} held out ({hub.describe_device()})")

    torch.manual_seed(settings.seed)
    student, rng = LanguageModel(weights), random.Random(settings.seed)

    def batches(rows: Sequence[Annotation], epoch: int) -> list[Batch]:
        every = settings.schemes_every
        by_tweet = (examples(row, prompts, turn, every) for turn, row in enumerate(rows, epoch))
        return in_batches(by_tweet, student, settings.batch_size, rng)

    epochs = [batches(train, epoch) for epoch in range(settings.epochs)]
    model = add_adapter(student.model, settings)
    try:
        losses = teach(model, epochs, batches(held, 0), settings, draft, progress)
    except TrainingFailed as cause:
        raise UserError(f"Fine-tuning stopped: {cause}") from None

    state = {name: p.detach().bfloat16() for name, p in model.named_parameters() if p.requires_grad}
    model.save_pretrained(draft, state_dict=state, save_embedding_layers=False)
    manifest = Manifest(four_bit=weights.four_bit, prompts=prompts.templates.changed)
    write_stored(draft / MANIFEST, manifest)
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
