"""An encoder in training: its sampler, losses and optimizer. Every recipe uses this one."""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import nn
from torch.nn import functional
from transformers.optimization import get_scheduler

from judgeflow.detect.members import FineTuned, tokenize
from judgeflow.local import hub
from judgeflow.local.encoder import CLASSIFIER, Encoder, Floats
from judgeflow.records import LABELS, Annotation
from judgeflow.training.recipe import Member, Training
from judgeflow.training.stepping import Stepper


class Learner:
    """A member in training."""

    def __init__(self, member: Member, settings: Training, rows: Sequence[Annotation]) -> None:
        self.member, self.settings = member, settings
        torch.manual_seed(member.seed)
        self.encoder = Encoder(
            member.encoder,
            CLASSIFIER,
            dtype=torch.float32,
            id2label=dict(enumerate(LABELS)),
            ignore_mismatched_sizes=True,
        )
        self.model = model = self.encoder.model
        self.tokens = tokenize(self.encoder, [row.text for row in rows], member)
        self.hard = torch.tensor([LABELS.index(row.label) for row in rows], device=model.device)
        self.soft = torch.tensor([row.soft for row in rows], device=model.device)
        self.rarity = len(rows) / (len(LABELS) * self.hard.bincount(minlength=len(LABELS)))

        layers = _layers(model)
        for layer in layers[::-1][: settings.reinit_layers]:
            _reinitialise(layer, getattr(model.config, "initializer_range", 0.02))
        if model.device.type == "cpu":
            # A batch touches few words. Adding their rows to one standing gradient is the same
            # sum as building a vocabulary-sized gradient for every batch, and far quicker.
            words = model.get_input_embeddings()
            words.sparse, words.weight.grad = True, torch.zeros_like(words.weight)
        self.steps = math.ceil(len(rows) / (settings.batch_size * settings.accumulation))
        total = self.steps * settings.epochs
        optimizer = torch.optim.AdamW(_parameter_groups(model, layers, settings), fused=True)
        schedule = get_scheduler(settings.schedule, optimizer, int(settings.warmup * total), total)
        self.stepper = Stepper(optimizer, schedule, total)

    def order(self) -> torch.Tensor:
        """The rows of one epoch."""
        if not self.settings.sampler_exponent:
            return torch.randperm(len(self.tokens))
        weights = self.rarity[self.hard].cpu() ** self.settings.sampler_exponent
        return torch.multinomial(weights, len(weights), replacement=True)

    def epoch(self, order: torch.Tensor) -> Iterator[int]:
        """Learn these rows, yielding how many are left after each optimizer step."""
        settings, left = self.settings, len(order)
        self.model.train()
        for step in order.split(settings.batch_size * settings.accumulation) if left else ():
            # Within a step the order does not change the gradient, and like lengths pad less.
            rows = sorted(step.tolist(), key=lambda row: len(self.tokens[row]))
            weight = self.rarity[self.hard[rows]].sum() if settings.class_weights else len(rows)
            with hub.autocast():  # one context for the step, so that weights are cast once
                for start in range(0, len(rows), settings.batch_size):
                    hard, other = self._losses(rows[start : start + settings.batch_size])
                    with torch.autocast(self.model.device.type, enabled=False):
                        self.stepper.backward(hard / weight + other / len(rows))
            self.stepper.step()
            yield (left := left - len(step))
        self.model.eval()

    def _losses(self, rows: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
        """Summed losses: against the majority, and the rest, which has no class weights."""
        member, smoothing = self.member, self.settings.label_smoothing
        passes = 2 if member.rdrop_weight else 1  # R-Drop compares two dropout masks
        rows = rows * passes
        logits = self.model(**self.encoder.pad([self.tokens[row] for row in rows])).logits.float()
        weights = self.rarity if self.settings.class_weights else None
        hard = functional.cross_entropy(
            logits, self.hard[rows], weights, reduction="sum", label_smoothing=smoothing
        )
        # Cross-entropy against the vote shares is their KL divergence plus a constant.
        other = member.kl_weight * functional.cross_entropy(
            logits, self.soft[rows], reduction="sum", label_smoothing=smoothing
        )
        if member.rdrop_weight:
            first, second = logits.log_softmax(-1).chunk(2)
            other += member.rdrop_weight * ((first.exp() - second.exp()) * (first - second)).sum()
        return (1 - member.kl_weight) * hard / passes, other / passes

    def predict(self, rows: Sequence[Annotation]) -> Floats:
        with hub.autocast():
            return FineTuned(self.encoder, self.member).predict([r.text for r in rows])


def _layers(model: nn.Module) -> list[nn.Module]:
    stacks = (list(module) for module in model.modules() if isinstance(module, nn.ModuleList))
    return max(stacks, key=len, default=[])


def _reinitialise(layer: nn.Module, deviation: float) -> None:
    for module in layer.modules():
        if isinstance(module, nn.Linear):
            nn.init.normal_(module.weight, std=deviation)
            if module.bias is not None:
                nn.init.zeros_(module.bias)
        elif isinstance(module, nn.LayerNorm):
            module.reset_parameters()


def _parameter_groups(
    model: nn.Module, layers: list[nn.Module], settings: Training
) -> list[dict[str, object]]:
    """The head and the top layer learn at the full rate, and each layer below more slowly."""
    depths = {id(p): depth for depth, layer in enumerate(layers[::-1]) for p in layer.parameters()}
    groups: dict[tuple[int, bool], list[nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            depth = depths.get(id(parameter), len(layers) if "embeddings" in name else 0)
            groups.setdefault((depth, parameter.ndim > 1), []).append(parameter)
    return [
        {
            "params": parameters,
            "lr": settings.learning_rate * settings.layer_decay**depth,
            "weight_decay": settings.weight_decay if is_matrix else 0.0,
        }
        for (depth, is_matrix), parameters in groups.items()
    ]
