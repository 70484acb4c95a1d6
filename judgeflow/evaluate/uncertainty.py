"""Intervals and paired tests, for any score that is a function of sums over the posts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Statistic = Callable[[Floats], Floats]
"""From sums, along the last axis, to the score."""

RESAMPLES, SWAPS = 2000, 4999
# More posts than this are drawn and swapped in random bundles, which is as valid and far quicker.
MOST_BUNDLES = 1000


@dataclass(frozen=True)
class Measure:
    terms: Floats
    """A row for each post."""
    statistic: Statistic

    @classmethod
    def mean(cls, values: Any, counted: Any = None) -> "Measure":
        """Over the posts that are `counted`, by default all."""
        weights = np.ones(len(values)) if counted is None else np.asarray(counted, float)
        terms = np.stack([np.where(weights, values, 0.0), weights], axis=1)
        return cls(terms, lambda sums: sums[..., 0] / np.where(sums[..., 1], sums[..., 1], np.nan))

    @property
    def value(self) -> float:
        return float(self.statistic(self.terms.sum(axis=0)))


class Resampler:
    """Every measure meets the same draws, so that differences are paired."""

    def __init__(self, posts: int) -> None:
        self._size = min(posts, MOST_BUNDLES)
        rng = np.random.default_rng(42)
        self._bundle = rng.permutation(posts) % self._size
        even = np.full(self._size, 1 / self._size)
        self._weights = rng.multinomial(self._size, even, RESAMPLES).astype(float)

    def interval(self, measure: Measure, minus: Measure | None = None) -> list[float] | None:
        """The 95% bootstrap interval of a score, or of a difference."""
        draws = measure.statistic(self._weights @ self._bundled(measure))
        if minus:
            draws = draws - minus.statistic(self._weights @ self._bundled(minus))
        draws = draws[~np.isnan(draws)]
        return np.percentile(draws, [2.5, 97.5]).tolist() if len(draws) else None

    def p_value(self, one: Measure, other: Measure) -> float:
        """Two-sided: how often swapping the systems' answers at random gives as large a gap."""
        from scipy.stats import monte_carlo_test

        ours, theirs = self._bundled(one), self._bundled(other)

        def gap(swapped: Floats, axis: int = -1) -> Floats:
            moved = swapped @ (theirs - ours)
            first, second = ours.sum(axis=0) + moved, theirs.sum(axis=0) - moved
            return np.nan_to_num(np.abs(one.statistic(first) - other.statistic(second))).round(10)

        unswapped = np.zeros(self._size)
        test = monte_carlo_test(
            unswapped, lambda size: self._swaps, gap, n_resamples=SWAPS, alternative="greater"
        )
        return float(test.pvalue)

    @cached_property
    def _swaps(self) -> Floats:
        return np.random.default_rng(43).integers(0, 2, (SWAPS, self._size)).astype(float)

    def _bundled(self, measure: Measure) -> Floats:
        columns = [np.bincount(self._bundle, each, self._size) for each in measure.terms.T]
        return np.stack(columns, axis=1).astype(float)


def holm(p_values: list[float]) -> list[float]:
    """Adjusted for their number, in the same order."""
    order = np.argsort(p_values)
    scaled = np.take(p_values, order) * np.arange(len(p_values), 0, -1)
    return list(np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)].tolist())
