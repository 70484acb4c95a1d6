"""The model card of a trained detector."""

from collections import Counter
from collections.abc import Sequence

from judgeflow.detect.manifest import Manifest
from judgeflow.records import LABELS, Annotation
from judgeflow.training.recipe import Recipe


def score_lines(manifest: Manifest, recipe: Recipe) -> list[str]:
    after, before = manifest.scores["out_of_fold"], manifest.scores["uncalibrated"]
    lines = [
        f"{name}: macro-F1 {after[view]['macro_f1']:.3f}, cross-entropy"
        f" {after[view]['cross_entropy']:.3f} (uncalibrated {before[view]['cross_entropy']:.3f},"
        f" class frequencies {after[view]['class_frequencies']['cross_entropy']:.3f})"
        for view, name in (("binary", "Binary"), ("three_class", "Three-class"))
    ]
    caveat = f"These are out-of-fold figures on {manifest.scores['rows']} held-out tweets."
    if not all(member.probe_layers for member in recipe.members):
        caveat += " Early stopping saw the same rows, so they are a little optimistic."
    return [*lines, caveat]


def model_card(
    manifest: Manifest,
    recipe: Recipe,
    data_name: str,
    rows: Sequence[Annotation],
    left_out: dict[str, str],
) -> str:
    counts = Counter(row.label for row in rows)
    kept = {member.name for member in manifest.members}
    members = [
        f"- `{member.name}`, on `{member.encoder}`"
        + ("" if member.name in kept else f": left out, {left_out.get(member.name, 'not chosen')}")
        for member in recipe.members
    ]
    *scores, caveat = score_lines(manifest, recipe)
    rule = "The likeliest label wins."
    if manifest.threshold is not None:
        rule = f"A tweet is an enthymeme from P(enthymeme) = {manifest.threshold}."
    return "\n\n".join(
        [
            f"# judgeflow detector: {manifest.recipe}",
            f"Labels a tweet as {', '.join(LABELS)}. {rule}",
            "## Data",
            f"{data_name}: {', '.join(f'{counts[label]} {label}' for label in LABELS)}.",
            "## Members",
            "\n".join(members),
            "## Scores",
            "\n".join(f"- {line}" for line in scores),
            caveat,
            "## Settings",
            f"```json\n{recipe.model_dump_json(indent=2)}\n```\n",
        ]
    )
