"""Average-linkage clustering, in little memory.

The mean similarity between two clusters is the dot product of their mean vectors, and two that are
each other's nearest can merge at once. So a few matrix products do it, with no table of all pairs.
"""

import numpy as np
from numpy.typing import NDArray

from judgeflow.board.models import Floats

Indices = NDArray[np.intp]

CELLS = 2**24  # similarities in memory at once
EXACT_UP_TO = 8000  # vectors; more are first clustered within regions of about `REGION`
REGION = 1000


def nearest(queries: Floats, vectors: Floats, own: Indices | None = None) -> tuple[Indices, Floats]:
    """Each query's nearest vector other than its `own`, and their similarity."""
    places, scores = np.empty(len(queries), np.intp), np.empty(len(queries), np.float32)
    for start in range(0, len(queries), size := max(1, CELLS // len(vectors))):
        part = slice(start, start + size)
        table = queries[part] @ vectors.T
        if own is not None:
            table[np.arange(len(table)), own[part]] = -np.inf
        places[part] = table.argmax(axis=1)
        scores[part] = table[np.arange(len(table)), places[part]]
    return places, scores


def cluster(vectors: Floats, threshold: float) -> list[list[int]]:
    """Merge while the mean similarity between two clusters is at least `threshold`."""
    clusters = [[place] for place in range(len(vectors))]
    if len(vectors) > EXACT_UP_TO:
        regions = [[[place] for place in region] for region in _regions(vectors)]
        clusters = [each for region in regions for each in _merge(vectors, region, threshold)]
    return sorted(map(sorted, _merge(vectors, clusters, threshold)))


def _regions(vectors: Floats) -> list[list[int]]:
    from sklearn.cluster import MiniBatchKMeans

    count = max(2, len(vectors) // REGION)
    labels = MiniBatchKMeans(count, n_init=1, random_state=0).fit_predict(vectors)
    return [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]


def _merge(vectors: Floats, clusters: list[list[int]], threshold: float) -> list[list[int]]:
    if len(clusters) < 2:
        return clusters
    means = np.stack([vectors[each].mean(axis=0) for each in clusters])
    partner, score = np.zeros(len(means), np.intp), np.zeros(len(means), np.float32)
    active = stale = np.arange(len(means))
    while len(active) > 1:
        places, score[stale] = nearest(means[stale], means[active], active.searchsorted(stale))
        partner[stale] = active[places]
        # A merged cluster is never nearer than the nearer of its parts, so the others are done.
        if not len(active := active[score[active] >= threshold]):
            break
        firsts = active[(partner[partner[active]] == active) & (active < partner[active])]
        if not len(firsts):  # a circle of ties
            firsts = active[[score[active].argmax()]]
        for first, second in zip(firsts, seconds := partner[firsts], strict=True):
            sizes = len(clusters[first]), len(clusters[second])
            means[first] = (sizes[0] * means[first] + sizes[1] * means[second]) / sum(sizes)
            clusters[first], clusters[second] = clusters[first] + clusters[second], []
        active = np.setdiff1d(active, seconds)
        unchanged = np.setdiff1d(active, firsts)
        stale = np.union1d(
            np.intersect1d(firsts, active), active[~np.isin(partner[active], unchanged)]
        )
    return [each for each in clusters if each]
