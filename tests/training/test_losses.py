"""The papers' losses and sampler, against values worked out by hand or by SciPy."""

from math import log
from types import SimpleNamespace

import pytest
import torch
from scipy.stats import entropy

from judgeflow.records import LABELS, Annotation, Probabilities
from judgeflow.training.learner import Learner
from judgeflow.training.recipe import Member, Training

FIRST, SECOND, VOTES = (0.5, 0.3, 0.2), (0.2, 0.7, 0.1), (0.2, 0.6, 0.2)
ROWS = [
    Annotation("", "so", label, Probabilities.of(*VOTES))
    for label, count in zip(LABELS, (6, 3, 1), strict=True)
    for _ in range(count)
]
PREMISE = 6


class Fixed(torch.nn.Module):
    """A model that gives these probabilities, one row after the other."""

    device = torch.device("cpu")

    def __init__(self, *rows):
        super().__init__()
        self.logits = torch.nn.Parameter(torch.tensor(rows).log())

    def forward(self, input_ids, attention_mask):
        return SimpleNamespace(logits=self.logits[: len(input_ids)])


def learner(bertweet, member=(), **settings):
    plain = {"label_smoothing": 0, "sampler_exponent": 0} | settings
    return Learner(Member(name="a", encoder=str(bertweet), **dict(member)), Training(**plain), ROWS)


def loss_of(student, rows):
    """What one optimizer step on these rows descends."""
    student.model, losses = Fixed(FIRST, SECOND), []
    student.stepper = SimpleNamespace(backward=losses.append, step=lambda: None)
    list(student.epoch(torch.tensor(rows)))
    return sum(losses).item()


def test_plain_cross_entropy(bertweet):
    assert loss_of(learner(bertweet), [0, PREMISE]) == pytest.approx(-(log(0.5) + log(0.7)) / 2)


def test_label_smoothing_spreads_a_tenth_over_the_classes(bertweet):
    expected = -0.9 * log(0.3) - 0.1 * (log(0.5) + log(0.3) + log(0.2)) / 3
    assert loss_of(learner(bertweet, label_smoothing=0.1), [PREMISE]) == pytest.approx(expected)


def test_class_weights_are_inverse_frequencies(bertweet):
    none, premise = 10 / (3 * 6), 10 / (3 * 3)
    expected = -(none * log(0.5) + premise * log(0.7)) / (none + premise)
    assert loss_of(learner(bertweet, class_weights=True), [0, PREMISE]) == pytest.approx(expected)


def test_argmines_soft_loss_is_seven_tenths_hard_and_three_tenths_kl(bertweet):
    expected = -0.7 * log(0.3) + 0.3 * entropy(VOTES, FIRST)
    constant = 0.3 * entropy(VOTES)  # which no gradient sees
    ours = loss_of(learner(bertweet, {"kl_weight": 0.3}), [PREMISE])
    assert ours - constant == pytest.approx(expected)


def test_r_drop_adds_the_symmetric_kl_of_two_passes(bertweet):
    divergence = (entropy(FIRST, SECOND) + entropy(SECOND, FIRST)) / 2
    expected = -(log(0.3) + log(0.7)) / 2 + 2 * divergence
    assert loss_of(learner(bertweet, {"rdrop_weight": 2}), [PREMISE]) == pytest.approx(expected)


def test_the_sampler_draws_by_inverse_frequency_to_the_power_0_7(bertweet):
    student = learner(bertweet, sampler_exponent=0.7)
    drawn = student.hard[torch.cat([student.order() for _ in range(1000)])].bincount() / 10_000
    mass = [6**0.3, 3**0.3, 1]
    assert drawn.tolist() == pytest.approx([each / sum(mass) for each in mass], abs=0.015)
    assert sorted(learner(bertweet).order().tolist()) == list(range(10))
