"""Fit a probe: ridge regression on the soft labels, then a softmax over its scores."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import StandardScaler

from judgeflow.detect.members import HEAD, Probe
from judgeflow.local import hub
from judgeflow.local.encoder import Encoder, Floats
from judgeflow.progress import Progress
from judgeflow.records import Annotation
from judgeflow.training.recipe import Member
from judgeflow.training.splits import folds

PENALTIES = (100, 300, 1000, 3000, 10_000, 30_000)
CHUNK = 512


def fit_probe(
    member: Member,
    train: Sequence[Annotation],
    dev: Sequence[Annotation],
    folder: Path,
    progress: Progress,
) -> tuple[Floats, list[int]]:
    """Save a probe in `folder`. Returns its probabilities, and the layers that it reads.

    The probabilities are for `dev` or, if that is empty, for `train` out of fold.
    """
    depth = hub.load("AutoConfig", member.encoder).num_hidden_layers
    layers = sorted({min(layer, depth) for layer in member.probe_layers})
    probe = Probe(Encoder(member.encoder, num_hidden_layers=layers[-1]), member, layers)

    chunks = []
    for start in range(0, len(train), CHUNK):
        progress.update(member.name, start, len(train))
        chunks.append(probe.features([row.text for row in train[start : start + CHUNK]]))
    progress.update(member.name, len(train), len(train))
    soft = np.array([row.soft for row in train])
    probe.head, out_of_fold = fit_head(np.concatenate(chunks), soft, folds(train))
    probe.encoder.save(folder)
    save_file(probe.head, folder / HEAD)
    return probe.predict([row.text for row in dev]) if dev else out_of_fold, layers


def fit_head(
    features: Floats,
    soft: Floats,
    splits: list[tuple[list[int], list[int]]],
    weights: Floats | None = None,
    penalty: float | None = None,
) -> tuple[dict[str, Floats], Floats]:
    """The head, and its probabilities for these rows out of fold."""
    scaler = StandardScaler()
    scaled = scaler.fit_transform(features)
    weights = np.ones(len(soft)) if weights is None else weights
    penalty = penalty or RidgeCV(alphas=PENALTIES).fit(scaled, soft, weights).alpha_
    ridge = Ridge(penalty).fit(scaled, soft, weights)
    scores = cross_val_predict(ridge, scaled, soft, cv=splits, params={"sample_weight": weights})
    # A soft label is three weighted hard ones.
    softmax = LogisticRegression(C=100).fit(
        np.repeat(scores, 3, axis=0),
        np.tile(range(3), len(soft)),
        (soft * weights[:, None]).ravel(),
    )

    # Scaling, ridge and softmax are all linear, so they fold into one head.
    weight = ridge.coef_ / scaler.scale_
    bias = ridge.intercept_ - weight @ scaler.mean_
    head = {
        "weight": np.ascontiguousarray(softmax.coef_ @ weight, dtype=np.float32),
        "bias": (softmax.coef_ @ bias + softmax.intercept_).astype(np.float32),
    }
    return head, softmax.predict_proba(scores)
