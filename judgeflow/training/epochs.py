"""Fine-tune a member epoch by epoch, until it stops improving."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import f1_score

from judgeflow.local.encoder import Floats
from judgeflow.progress import Progress
from judgeflow.records import Annotation, Probabilities
from judgeflow.training.checkpoint import Checkpoint
from judgeflow.training.learner import Learner
from judgeflow.training.recipe import Member, Training
from judgeflow.training.stepping import TrainingFailed

COLLAPSE_F1 = 0.05
COLLAPSE_EPOCHS = 3


def fine_tune(
    member: Member,
    settings: Training,
    train: Sequence[Annotation],
    dev: Sequence[Annotation],
    folder: Path,
    progress: Progress,
) -> Floats:
    """Save the member's best epoch in `folder`, and return its probabilities for `dev`.

    The name of `folder` must stand for the data and the settings, as the checkpoint takes it.
    """
    learner = Learner(member, settings, train)
    checkpoint = Checkpoint(folder.parent, folder.name)
    saved = checkpoint.load(learner.stepper)
    history: list[Floats] = [each.numpy() for each in saved.get("history", [])]
    order = saved["order"] if saved else learner.order()
    if saved:
        progress.note(f"Member {member.name} resumes in epoch {len(history) + 1}")

    def save(rows_left: torch.Tensor) -> None:
        notes = {"history": [torch.from_numpy(each) for each in history], "order": rows_left}
        checkpoint.save(learner.stepper, notes)

    scores = [_dev_scores(each, dev, settings) for each in history]
    while not _is_done(scores, settings):
        for left in learner.epoch(order):
            if checkpoint.is_due():
                save(order[len(order) - left :])
            seen = (len(history) + 1) * len(train) - left
            progress.update(member.name, seen, settings.epochs * len(train))
        history.append(learner.predict(dev))
        if not math.isfinite(history[-1].sum()):
            raise TrainingFailed("its predictions are non-finite (NaN or infinite)")
        scores.append(_dev_scores(history[-1], dev, settings))
        if _best(scores) == len(scores) - 1:
            learner.encoder.save(folder)
        save(order := learner.order())
        progress.note(f"{member.name}, epoch {len(scores)}: dev macro-F1 {scores[-1][0]:.3f}")
    progress.update(member.name, 1, 1)
    checkpoint.path.unlink()
    return history[_best(scores)]


def _best(scores: list[tuple[float, float]]) -> int:
    return int(np.argmax([score for score, _ in scores]))


def _is_done(scores: list[tuple[float, float]], settings: Training) -> bool:
    if not scores:
        return False
    found_f1s = [found_f1 for _, found_f1 in scores]
    if len(scores) == COLLAPSE_EPOCHS and max(found_f1s) < COLLAPSE_F1:
        raise TrainingFailed(
            f"it collapsed: implicit-class F1 stayed under {COLLAPSE_F1} for {len(scores)} epochs"
        )
    lost_the_class = max(found_f1s[-COLLAPSE_EPOCHS:]) < COLLAPSE_F1 <= max(found_f1s)
    out_of_patience = len(scores) - 1 - _best(scores) >= settings.patience
    return lost_the_class or out_of_patience or len(scores) == settings.epochs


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
