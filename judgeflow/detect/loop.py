"""The one loop that fine-tunes every member of every recipe."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from sklearn.metrics import f1_score
from torch import nn
from torch.nn import functional
from transformers.optimization import get_scheduler

from judgeflow.detect.members import FineTuned, tokenize
from judgeflow.detect.recipe import Member, Training
from judgeflow.local import hub
from judgeflow.local.encoder import CLASSIFIER, Encoder, Floats
from judgeflow.local.stepping import Stepper, TrainingFailed
from judgeflow.progress import Progress
from judgeflow.records import LABELS, Annotation, Probabilities

COLLAPSE_F1 = 0.05
COLLAPSE_EPOCHS = 3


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
        self.tokens = tokenize(self.encoder, [row.text for row in rows], member.lowercase)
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

    def epoch(self) -> Iterator[None]:
        """Train for one epoch, yielding after each optimizer step."""
        settings = self.settings
        self.model.train()
        if settings.sampler_exponent:
            weights = self.rarity[self.hard].cpu() ** settings.sampler_exponent
            order = torch.multinomial(weights, len(weights), replacement=True)
        else:
            order = torch.randperm(len(self.tokens))
        for step in order.split(settings.batch_size * settings.accumulation):
            # Within a step the order does not change the gradient, and like lengths pad less.
            rows = sorted(step.tolist(), key=lambda row: len(self.tokens[row]))
            weight = self.rarity[self.hard[rows]].sum() if settings.class_weights else len(rows)
            with hub.autocast():  # one context for the step, so that weights are cast once
                for start in range(0, len(rows), settings.batch_size):
                    hard, other = self._losses(rows[start : start + settings.batch_size])
                    with torch.autocast(self.model.device.type, enabled=False):
                        (hard / weight + other / len(rows)).backward()
            self.stepper.step()
            yield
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
            return FineTuned(self.encoder, self.member.lowercase).predict([r.text for r in rows])


def fine_tune(
    member: Member,
    settings: Training,
    train: Sequence[Annotation],
    dev: Sequence[Annotation],
    folder: Path,
    progress: Progress,
) -> Floats:
    """Save the member's best epoch in `folder`, and return its probabilities for `dev`."""
    learner = Learner(member, settings, train)
    best_score, best_epoch, found_f1s = -1.0, 0, []
    for epoch in range(1, settings.epochs + 1):
        for step, _ in enumerate(learner.epoch(), (epoch - 1) * learner.steps + 1):
            progress.update(member.name, step, learner.steps * settings.epochs)
        probabilities = learner.predict(dev)
        if not math.isfinite(probabilities.sum()):
            raise TrainingFailed("its predictions are non-finite (NaN or infinite)")
        score, found_f1 = _dev_scores(probabilities, dev, settings)
        progress.note(f"{member.name}, epoch {epoch}: dev macro-F1 {score:.3f}")
        found_f1s.append(found_f1)
        if epoch == COLLAPSE_EPOCHS and max(found_f1s) < COLLAPSE_F1:
            raise TrainingFailed(
                f"it collapsed: implicit-class F1 stayed under {COLLAPSE_F1} for {epoch} epochs"
            )
        if score > best_score:
            best_score, best_epoch, best = score, epoch, probabilities
            learner.encoder.save(folder)
        lost_the_class = max(found_f1s[-COLLAPSE_EPOCHS:]) < COLLAPSE_F1 <= max(found_f1s)
        if lost_the_class or epoch - best_epoch >= settings.patience:
            break
    progress.update(member.name, 1, 1)
    return best


def _dev_scores(
    probabilities: Floats, dev: Sequence[Annotation], settings: Training
) -> tuple[float, float]:
    """The macro-F1 that training stops on, and the F1 of the implicit class."""
    threshold = 0.5 if settings.stop_on == "binary" else None
    labels = [Probabilities.of(*row).label(threshold) for row in probabilities.tolist()]
    gold = [row.label for row in dev]
    binary = f1_score(
        *([label != "none" for label in side] for side in (gold, labels)),
        labels=[False, True],
        average=None,
        zero_division=0,
    )
    score = binary.mean() if threshold else f1_score(gold, labels, average="macro", zero_division=0)
    return float(score), float(binary[1])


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
