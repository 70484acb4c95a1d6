"""Stratified splits in which identical tweets stay together."""

import random
from collections import defaultdict
from collections.abc import Sequence

from judgeflow.detect.normalise import normalise
from judgeflow.records import LABELS, Annotation

FOLDS = 5


def _groups(rows: Sequence[Annotation], seed: int) -> list[list[list[int]]]:
    """For each label, the row numbers of each distinct tweet, in a seeded order."""
    copies = defaultdict(list)
    for index, row in enumerate(rows):
        copies[normalise(row.text, lowercase=True)].append(index)
    groups = list(copies.values())
    random.Random(seed).shuffle(groups)
    return [[group for group in groups if rows[group[0]].label == label] for label in LABELS]


def distinct_counts(rows: Sequence[Annotation]) -> list[int]:
    """How many different tweets each label has."""
    return [len(groups) for groups in _groups(rows, seed=0)]


def split(
    rows: Sequence[Annotation], share: float, seed: int
) -> tuple[list[Annotation], list[Annotation]]:
    """Training rows and held-out rows. Both get every label that has two tweets or more."""
    held: set[int] = set()
    for groups in _groups(rows, seed):
        count = min(max(1, round(share * len(groups))), len(groups) - 1) if share else 0
        held.update(index for group in groups[:count] for index in group)
    return (
        [row for index, row in enumerate(rows) if index not in held],
        [row for index, row in enumerate(rows) if index in held],
    )


def folds(rows: Sequence[Annotation], seed: int = 42) -> list[tuple[list[int], list[int]]]:
    """Row numbers to fit on and to predict, for each of five folds."""
    groups = [group for of_label in _groups(rows, seed) for group in of_label]
    tests = [{index for group in groups[fold::FOLDS] for index in group} for fold in range(FOLDS)]
    return [(sorted(set(range(len(rows))) - test), sorted(test)) for test in tests if test]
