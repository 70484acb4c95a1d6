"""Fit a probe: ridge regression on the soft labels, then a softmax over its scores."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import StandardScaler

from judgeflow.detect.members import HEAD, Probe
from judgeflow.detect.recipe import Member
from judgeflow.detect.splits import folds
from judgeflow.local import hub
from judgeflow.local.encoder import Encoder, Floats
from judgeflow.progress import Progress
from judgeflow.records import Annotation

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
    probe = Probe(Encoder(member.encoder, num_hidden_layers=layers[-1]), member.lowercase, layers)

    chunks = []
    for start in range(0, len(train), CHUNK):
        progress.update(member.name, start, len(train))
        chunks.append(probe.features([row.text for row in train[start : start + CHUNK]]))
    progress.update(member.name, len(train), len(train))
    scaler = StandardScaler()
    features = scaler.fit_transform(np.concatenate(chunks).astype(np.float64))
    soft = np.array([row.soft for row in train])

    ridge = RidgeCV(alphas=PENALTIES).fit(features, soft)
    scores = cross_val_predict(Ridge(ridge.alpha_), features, soft, cv=folds(train))
    # A soft label is three weighted hard ones.
    softmax = LogisticRegression(C=100).fit(
        np.repeat(scores, 3, axis=0), np.tile(range(3), len(train)), sample_weight=soft.ravel()
    )

    # Scaling, ridge and softmax are all linear, so they fold into one head.
    weight = ridge.coef_ / scaler.scale_
    bias = ridge.intercept_ - weight @ scaler.mean_
    probe.head = {
        "weight": np.ascontiguousarray(softmax.coef_ @ weight, dtype=np.float32),
        "bias": (softmax.coef_ @ bias + softmax.intercept_).astype(np.float32),
    }
    probe.encoder.save(folder)
    save_file(probe.head, folder / HEAD)
    held_out = probe.predict([row.text for row in dev]) if dev else softmax.predict_proba(scores)
    return held_out, layers
