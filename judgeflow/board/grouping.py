"""Put the sentences that make one claim together, and keep opposite claims apart."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from judgeflow.board.linkage import cluster, nearest
from judgeflow.board.models import Floats, Models, Pair, Readings
from judgeflow.reconstruct.cleaning import words
from judgeflow.reconstruct.doubts import NEGATIONS, borrowed, flips_a_negation

# Chosen on four of ArgKP's training topics, which the bundled model did not learn from.
SAME_CLAIM = 0.5  # the mean similarity within a group
SAME_SUBJECT = 0.4
CONTRADICTS_FROM = 0.9
SHARED_WORDS = 0.5
# The entailment model is slow, so it is asked about this many pairs, the likeliest first.
MOST_PAIRS = 1000
MOST_LINKED = 3000  # groups
RIVALS = 3  # groups that each group is tried against


class Groups:
    """Of distinct sentences. Each group lists their places, the most representative first."""

    def __init__(self, sentences: Sequence[str], models: Models) -> None:
        self.sentences, self._models = sentences, models
        self.readings = models.read(sentences)
        self.members: list[list[int]] = []
        pending = self._cluster(list(range(len(sentences))))
        while pending:
            pairs = [(group[0], other) for group in pending for other in group[1:]]
            firsts, others = (self.readings.take([pair[i] for pair in pairs]) for i in (0, 1))
            texts = [(sentences[first], sentences[other]) for first, other in pairs]
            clashes = self._clash(texts, firsts, others)
            opposed = {other for (_, other), clash in zip(pairs, clashes, strict=True) if clash}
            self.members += [[at for at in group if at not in opposed] for group in pending]
            leaving = ([at for at in group if at in opposed] for group in pending)
            pending = [each for places in leaving if places for each in self._cluster(places)]

    @cached_property
    def _means(self) -> Readings:
        return self.readings.means(self.members)

    def place(
        self, sentences: Sequence[str], groups: Sequence[int] | None = None
    ) -> list[int | None]:
        """The group that each further sentence would join. `groups` are the only choices."""
        if not (sentences and self.members):
            return [None] * len(sentences)
        readings = self._models.read(sentences)
        chosen = (
            nearest(readings.points, self._means.points)[0].tolist() if groups is None else groups
        )
        similarity = (readings.points * self._means.points[chosen]).sum(axis=1)
        near = np.flatnonzero(similarity >= SAME_CLAIM).tolist()
        firsts = [self.members[chosen[at]][0] for at in near]
        texts = [(self.sentences[f], sentences[at]) for f, at in zip(firsts, near, strict=True)]
        clashes = self._clash(texts, self.readings.take(firsts), readings.take(near))
        joining = {at for at, clash in zip(near, clashes, strict=True) if not clash}
        return [group if at in joining else None for at, group in enumerate(chosen)]

    def opposites(self, order: list[int]) -> set[tuple[int, int]]:
        """Pairs of groups, both ways round. Groups that come early in `order` are tried first."""
        if len(groups := order[:MOST_LINKED]) < 2:
            return set()
        firsts = [self.sentences[self.members[group][0]] for group in groups]
        # The reader has learnt to keep opposites far apart, so the plain embedder finds them.
        vectors, sides = self._models.embed(firsts, "Reading groups"), self._means.sides[groups]
        similarity, agreement = vectors @ vectors.T, sides @ sides.T
        rivalry = similarity - np.tanh(agreement) / 4
        rivalry[(similarity < SAME_SUBJECT) | (agreement >= 1)] = 0
        np.fill_diagonal(rivalry, 0)
        pairs = {
            (min(one, other), max(one, other)): None
            for one, row in enumerate(rivalry)
            for other in np.argsort(-row, stable=True)[:RIVALS].tolist()
            if row[other]
        }
        tried = list(pairs)[:MOST_PAIRS]
        chances = self._models.contradiction([(firsts[one], firsts[other]) for one, other in tried])
        found = (pair for pair, p in zip(tried, chances, strict=True) if p >= CONTRADICTS_FROM)
        return {(groups[a], groups[b]) for pair in found for a, b in (pair, pair[::-1])}

    def _cluster(self, places: list[int]) -> list[list[int]]:
        points: Floats = self.readings.points[places]
        groups = []
        for group in cluster(points, SAME_CLAIM):
            centrality = (points[group] @ points[group].mean(axis=0)).round(4)
            groups.append([places[group[at]] for at in np.argsort(-centrality, stable=True)])
        return groups

    def _clash(self, pairs: Sequence[Pair], firsts: Readings, others: Readings) -> list[bool]:
        """Whether each pair of near sentences contradicts. Only suspect ones are looked into."""
        agreement = (firsts.sides * others.sides).sum(axis=1)
        suspicion = np.array([_suspicion(*pair) for pair in pairs]) + (agreement < 0.5)
        suspects = np.flatnonzero(suspicion)
        order = suspects[np.lexsort((agreement[suspects], -suspicion[suspects]))].tolist()
        asked, rest = order[:MOST_PAIRS], order[MOST_PAIRS:]
        chances = self._models.contradiction([pairs[at] for at in asked])
        clashing = {
            at for at, chance in zip(asked, chances, strict=True) if chance >= CONTRADICTS_FROM
        }
        clashing |= {at for at in rest if agreement[at] < 0 or flips_a_negation(*pairs[at])}
        return [at in clashing for at in range(len(pairs))]


def _suspicion(one: str, other: str) -> int:
    """An embedder is most easily fooled by a "not", and by the same words with one changed."""
    is_negated = NEGATIONS.isdisjoint(words(one)) != NEGATIONS.isdisjoint(words(other))
    return is_negated + (borrowed(other, one) >= SHARED_WORDS)
