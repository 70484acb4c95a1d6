"""`judgeflow train`: from labelled rows and a recipe to a saved detector."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import emoji
import numpy as np
from pydantic import BaseModel

from judgeflow.detect.manifest import MANIFEST, Manifest, SavedMember
from judgeflow.errors import UserError
from judgeflow.evaluate.labels import score_labels
from judgeflow.local import hub
from judgeflow.progress import SILENT, Progress
from judgeflow.records import LABELS, Annotation
from judgeflow.store.files import digest, digest_files, publish, read_stored, staging, write_stored
from judgeflow.training.card import model_card
from judgeflow.training.decision import fit_decision, out_of_fold
from judgeflow.training.epochs import fine_tune
from judgeflow.training.probe import fit_probe
from judgeflow.training.recipe import Member, Recipe
from judgeflow.training.splits import distinct_counts, split
from judgeflow.training.stepping import TrainingFailed

MIN_TWEETS = 30
MIN_PER_LABEL = 2


class Finished(BaseModel):
    """What an interrupted training keeps of a member."""

    format: Literal[1] = 1
    member: SavedMember
    held_out: list[list[float]]


def train(
    rows: Sequence[Annotation],
    recipe: Recipe,
    output: Path,
    *,
    recipe_name: str,
    data_name: str,
    progress: Progress = SILENT,
) -> Manifest:
    rows = [row for row in rows if row.text.strip()]
    _check_enough(rows, data_name)
    for encoder in dict.fromkeys(member.encoder for member in recipe.members):
        hub.load("AutoConfig", encoder)  # a wrong name fails now, not an hour in
    draft = staging(output, MANIFEST)
    fitted, dev = split(rows, recipe.dev_share, recipe.seed)
    progress.note(
        f"Training on {len(fitted)} tweets, {len(dev)} held out ({hub.describe_device()})"
    )

    finished, left_out = [], {}
    for member in recipe.members:
        try:
            finished.append(_train_member(member, recipe, fitted, dev, draft, progress))
        except TrainingFailed as cause:
            left_out[member.name] = str(cause)
            progress.warn(f"Member {member.name} is left out: {cause}")
    if not finished:
        raise UserError(
            f"No member could be trained; the last failed as {[*left_out.values()][-1]}"
        )

    held_out, votes = dev or fitted, np.array([each.held_out for each in finished])
    decision = fit_decision(votes, held_out, recipe)
    raw = recipe.model_copy(update={"calibrate": False})
    manifest = Manifest(
        recipe=recipe_name,
        members=[finished[index].member for index in decision.members],
        calibration=decision.calibration,
        threshold=decision.threshold,
        scores={
            "rows": len(held_out),
            "out_of_fold": score_labels(out_of_fold(votes, held_out, recipe), held_out),
            "uncalibrated": score_labels(out_of_fold(votes, held_out, raw), held_out),
        },
        emoji_version=emoji.__version__,
    )
    card = model_card(manifest, recipe, data_name, rows, left_out)
    (draft / "README.md").write_text(card, encoding="utf-8")
    write_stored(draft / MANIFEST, manifest)
    _replace_detector(draft, output, manifest)
    return manifest


def _check_enough(rows: Sequence[Annotation], name: str) -> None:
    counts = distinct_counts(rows)
    if sum(counts) < MIN_TWEETS or min(counts) < MIN_PER_LABEL:
        found = ", ".join(f"{count} {label}" for label, count in zip(LABELS, counts, strict=True))
        raise UserError(
            f"Training needs at least {MIN_TWEETS} different tweets, and {MIN_PER_LABEL} of each"
            f" label; {name} has {found}"
        )


def _train_member(
    member: Member,
    recipe: Recipe,
    fitted: Sequence[Annotation],
    dev: Sequence[Annotation],
    draft: Path,
    progress: Progress,
) -> Finished:
    data = [[(row.text, row.label, row.soft) for row in rows] for rows in (fitted, dev)]
    receipt = draft / f"{digest(member.model_dump(), recipe.training.model_dump(), data)}.json"
    if receipt.exists():
        finished = read_stored(receipt, Finished)
        if (draft / finished.member.folder).is_dir():
            progress.note(f"Member {member.name} is kept from the interrupted training")
            return finished

    work = receipt.with_suffix("")
    layers: list[int] = []
    if member.probe_layers:
        held_out, layers = fit_probe(member, fitted, dev, work, progress)
    else:
        held_out = fine_tune(member, recipe.training, fitted, dev, work, progress)
    folder = f"{member.name}-{digest_files(work.iterdir())[:12]}"
    shutil.rmtree(draft / folder, ignore_errors=True)
    work.rename(draft / folder)
    saved = SavedMember(
        name=member.name,
        folder=folder,
        lowercase=member.lowercase,
        normalisation=member.normalisation,
        probe_layers=layers,
    )
    finished = Finished(member=saved, held_out=held_out.tolist())
    write_stored(receipt, finished)
    return finished


def _replace_detector(draft: Path, output: Path, manifest: Manifest) -> None:
    """The new members move in beside the old, and replacing the manifest switches over."""
    old = set()
    with suppress(UserError):
        old = {member.folder for member in read_stored(output / MANIFEST, Manifest).members}
    new = [member.folder for member in manifest.members]
    publish(draft, output, [*new, "README.md", MANIFEST])
    for folder in old.difference(new):
        shutil.rmtree(output / folder, ignore_errors=True)
