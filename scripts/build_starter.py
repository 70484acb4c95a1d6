"""Rebuild the bundled starter, in about 10 minutes: python scripts/build_starter.py DATA"""

import shutil
import sys
from pathlib import Path

import emoji
import numpy as np
from model_labels import DATA, Row, labelled, read, real_tweets
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from judgeflow.detect.detector import OTHER_LANGUAGES, STARTER
from judgeflow.detect.fusion import fuse, log_odds
from judgeflow.detect.manifest import MANIFEST, Calibration, Manifest, SavedMember
from judgeflow.detect.members import HEAD, Probe
from judgeflow.local.encoder import Encoder
from judgeflow.reconstruct.local_judge import EMBEDDER  # downloaded once for both
from judgeflow.records import Annotation
from judgeflow.store.files import digest_files, write_stored
from judgeflow.training.decision import best_threshold
from judgeflow.training.probe import fit_head
from judgeflow.training.splits import folds

ROBERTA = "FacebookAI/roberta-large", "722cf37b1afa9454edce342e7895e588b6ff1d59"
MULTILINGUAL = (
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
    "4328cf26390c98c5e3c738b4460a05b95f4911f5",
)
ENGLISH_MEMBERS = {"roberta": (*ROBERTA, [14, 16]), "mpnet": (*EMBEDDER, [5, 7, 9])}
OTHER_MEMBERS = {"multilingual": (*MULTILINGUAL, [7, 8, 9])}
PENALTY = 5000
NAMES = ["none", "premise", "conclusion"]
# The written posts have one label each, and readers would not all agree with it.
SHARES = {"none": (0.9, 0.07, 0.03), "premise": (0.2, 0.7, 0.1), "conclusion": (0.25, 0.15, 0.6)}
CARD = """# judgeflow's starter detector

Linear heads on frozen encoders, which download on first use: two for English, and one in
`multilingual/` for other languages. `scripts/build_starter.py` builds them.

They learned from model-labelled tweets of the corpus of Flaccavento et al. (COLING 2025; CC BY 4.0)
and from model-written posts (see `scripts/data/README.md`). The task's tweets were drawn from that
corpus, so this detector counts as the task's Open run. `docs/evaluation.md` has the scores.
"""


def soft(rows: list[Row]) -> np.ndarray:
    return np.array(
        [
            [float(row[f"prob_{n}"]) for n in NAMES] if "prob_none" in row else SHARES[row["label"]]
            for row in rows
        ]
    )


def hard(rows: list[Row]) -> np.ndarray:
    return np.array([NAMES.index(row["label"].removeprefix("implicit_")) for row in rows])


def fit_member(
    member: SavedMember, sources: list[tuple[list[Row], float]], tune: list[Row], folder: Path
) -> np.ndarray:
    """Save its head. Returns its probabilities for the first source, out of fold, and `tune`."""
    layers = member.probe_layers
    encoder = Encoder(member.encoder, revision=member.revision, num_hidden_layers=layers[-1])
    probe, real = Probe(encoder, member, layers), sources[0][0]
    features, weights = [], []
    # Written posts argue more often than real ones, and sound different. With the real tweets' mix
    # of labels and their mean, they cannot teach that to sound written is to argue.
    for rows, weight in sources:
        labels = hard(rows)
        mix = (np.bincount(hard(real)) / len(real)) / (np.bincount(labels) / len(rows))
        own = probe.features([row["tweet_text"] for row in rows])
        mean = np.average(own, axis=0, weights=mix[labels])
        features.append(own - mean + (features[0].mean(0) if features else mean))
        weights.append(weight * mix[labels])
    every = [row for rows, _ in sources for row in rows]
    splits = folds([Annotation("", row["tweet_text"], "none") for row in every])
    probe.head, out_of_fold = fit_head(
        np.concatenate(features), soft(every), splits, np.concatenate(weights), PENALTY
    )
    (folder / member.name).mkdir(parents=True)
    save_file(probe.head, folder / member.name / HEAD)
    member.folder = f"{member.name}-{digest_files([folder / member.name / HEAD])[:12]}"
    (folder / member.name).rename(folder / member.folder)
    on_tune = probe.predict([row["tweet_text"] for row in tune])
    return np.concatenate([out_of_fold[: len(real)], on_tune])


def calibrate(votes: list[np.ndarray], rows: list[Row]) -> Calibration:
    """To the share of readers. The two roles count equally, or conclusions would go unfound."""
    found, role = log_odds(votes)
    shares, labels = soft(rows), hard(rows)
    twice = np.tile(found, 2)[:, None], np.repeat([1, 0], len(rows))
    binary = LogisticRegression(C=10).fit(*twice, np.r_[1 - shares[:, 0], shares[:, 0]])
    roles = LogisticRegression(C=10, class_weight="balanced")
    roles.fit(role[labels > 0, None], labels[labels > 0] == 1)
    enthymeme, premise = ((fit.coef_[0, 0], fit.intercept_[0]) for fit in (binary, roles))
    return Calibration(enthymeme=enthymeme, role=premise)


def build(data: Path) -> None:
    real = labelled(data / "tropes_data.csv")
    written, viral = (read(DATA / f"{name}_posts.csv") for name in ("written", "viral"))
    sources = [(real, 1.0), (written, 0.15), (viral, 0.35)]
    foreign = read(DATA / "foreign_posts.csv")[::2]  # the other half is reported on
    shutil.rmtree(STARTER, ignore_errors=True)
    threshold = None
    for folder, plans, tune in (
        (STARTER, ENGLISH_MEMBERS, real_tweets(data, "tune")),
        (STARTER / OTHER_LANGUAGES, OTHER_MEMBERS, foreign),
    ):
        members = [
            SavedMember(
                name=name,
                folder=name,
                normalisation="own_words",
                probe_layers=layers,
                encoder=encoder,
                revision=revision,
            )
            for name, (encoder, revision, layers) in plans.items()
        ]
        votes = [fit_member(member, sources, tune, folder) for member in members]
        # Other languages lie elsewhere on the head's scale, so English says nothing of them.
        rows = tune if threshold else real + tune
        votes = [each[-len(rows) :] for each in votes]
        calibration = calibrate(votes, rows)
        found = 1 - fuse(votes, calibration)[:, 0]
        # This objective leans to finding more, as a missed argument is never checked.
        threshold = threshold or best_threshold(found, hard(rows) > 0, "overlap")[0]
        manifest = Manifest(
            recipe="starter",
            members=members,
            calibration=calibration,
            threshold=threshold,
            emoji_version=emoji.__version__,
        )
        write_stored(folder / MANIFEST, manifest)
    (STARTER / "README.md").write_text(CARD)


if __name__ == "__main__":
    build(Path(sys.argv[1]))
