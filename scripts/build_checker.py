"""Refit the head that checks the bundled generator, in 6 minutes: python scripts/build_checker.py

It learns from the grades of that generator's own sentences, in `scripts/data/hard_posts.csv`.
"""

from itertools import groupby

import numpy as np
from model_labels import DATA, read
from safetensors.numpy import save_file
from sklearn.linear_model import Ridge

from judgeflow.local.checking import features
from judgeflow.local.language_model import LanguageModel
from judgeflow.local.weights import BUNDLED, CHECKER, find_weights
from judgeflow.reconstruct.checker import check_request

ROWS = read(DATA / "hard_posts.csv")


def fit(states: np.ndarray) -> dict[str, np.ndarray]:
    """The mean of two ridge heads: one over all sentences, and one within each post."""
    fair = np.array([row["grade"] == "fair" for row in ROWS], float)
    posts = np.unique([row["id"] for row in ROWS], return_inverse=True)[1]
    scaled = (states - states.mean(0)) / states.std(0)

    def within(values: np.ndarray) -> np.ndarray:
        return (
            values - np.stack([values[posts == p].mean(0) for p in range(posts.max() + 1)])[posts]
        )

    across = Ridge(5 * scaled.shape[1]).fit(scaled, fair).coef_
    inside = Ridge(scaled.shape[1]).fit(within(scaled), within(fair)).coef_
    weight = (across + inside) / 2 / states.std(0)
    bias = np.array([fair.mean() - weight @ states.mean(0)])
    return {"weight": weight.astype(np.float32), "bias": bias.astype(np.float32)}


if __name__ == "__main__":
    model, states = LanguageModel.for_inference(find_weights(str(BUNDLED))), []
    for post, rows in groupby(ROWS, key=lambda row: row["tweet_text"]):
        states.append(features(model, [check_request(post, r["sentence"]).messages for r in rows]))
    save_file(fit(np.concatenate(states)), BUNDLED / CHECKER)
