"""Turn the members' probabilities into the detector's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from judgeflow.detect.manifest import Calibration

Floats = NDArray[np.floating[Any]]


def sigmoid(x: Floats) -> Floats:
    return np.asarray((1 + np.tanh(x / 2)) / 2)


def log_odds(members: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The soft vote, as log-odds of an enthymeme and of premise over conclusion."""
    none, premise, conclusion = np.mean(members, axis=0, dtype=np.float64).clip(1e-7).T
    return np.log((premise + conclusion) / none), np.log(premise / conclusion)


def fuse(members: Sequence[Floats], calibration: Calibration) -> Floats:
    found, role = log_odds(members)
    found = sigmoid(np.polyval(calibration.enthymeme, found))
    role = sigmoid(np.polyval(calibration.role, role))
    return np.stack([1 - found, found * role, found * (1 - role)], axis=1)
