import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from judgeflow.detect.fusion import fuse
from judgeflow.detect.manifest import Calibration
from judgeflow.detect.normalise import normalise
from judgeflow.evaluate.labels import score_labels
from judgeflow.records import LABELS, Annotation, Probabilities
from judgeflow.training import decision
from judgeflow.training.decision import best_threshold, fit_decision, out_of_fold
from judgeflow.training.recipe import load_recipe
from judgeflow.training.splits import folds, split


def simulated(count=600):
    """Rows, an overconfident member that knows something, and a member that does not."""
    chance = np.random.default_rng(0)
    truth = chance.dirichlet([1.2, 0.6, 0.15], count)
    rows = [Annotation(str(i), f"t{i}", LABELS[chance.choice(3, p=p)]) for i, p in enumerate(truth)]
    sharp = truth**4 / (truth**4).sum(axis=1, keepdims=True)
    return rows, np.array([sharp, chance.dirichlet([0.1] * 3, count)])


def test_calibration_beats_the_raw_vote_and_the_frequencies_out_of_fold():
    rows, members = simulated()
    after, before = (
        score_labels(out_of_fold(members[:1], rows, load_recipe(name)), rows)["binary"]
        for name in ("run2", "argmine-hard")
    )
    baseline = after["class_frequencies"]["cross_entropy"]
    assert after["cross_entropy"] < 0.9 * baseline < before["cross_entropy"]


def test_a_rows_own_label_does_not_reach_its_prediction():
    rows, members = simulated(100)
    recipe = load_recipe("run2")
    (_, test), *_ = folds(rows)
    moved = members.copy()
    moved[:, test[1:]] = [0.98, 0.01, 0.01]
    one, other = (out_of_fold(votes, rows, recipe)[test[0]] for votes in (members, moved))
    assert one == other


def test_the_open_recipe_drops_a_useless_member():
    rows, members = simulated()
    assert fit_decision(members, rows, load_recipe("open")).members == (0,)


def test_the_overlap_objective_favours_recall():
    found = np.random.default_rng(0).beta(2, 4, 5000)
    gold = np.random.default_rng(1).random(5000) < found
    assert best_threshold(found, gold, "overlap")[0] < best_threshold(found, gold, "binary_f1")[0]


def test_the_threshold_decides_first_and_then_the_likelier_role():
    shares = Probabilities.of(0.6, 0.15, 0.25)
    assert [shares.label(t) for t in (0.35, 0.45, None)] == ["implicit_conclusion", "none", "none"]


@given(st.lists(st.tuples(st.integers(0, 20), st.sampled_from(LABELS)), min_size=1))
def test_identical_tweets_never_straddle_a_split(pairs):
    rows = [Annotation(str(i), f"Tweet {n} @u{i}", label) for i, (n, label) in enumerate(pairs)]
    parts = [
        split(rows, 0.2, 42),
        *([[rows[i] for i in side] for side in fold] for fold in folds(rows)),
    ]
    for one, other in parts:
        assert len(one) + len(other) == len(rows)
        assert not {row.text.split()[1] for row in one} & {row.text.split()[1] for row in other}


def test_normalising():
    tweet = "ＷＯＷ @Bob_1 &amp; me@mail.org 💉 https://t.co/AbC"
    assert normalise(tweet) == "WOW @USER & me@mail.org :syringe: HTTPURL"
    assert normalise(tweet, lowercase=True) == "wow @USER & me@mail.org :syringe: HTTPURL"


@given(st.text())
def test_any_text_normalises_to_one_line_without_links(text):
    result = normalise(f"{text[:500]} https://t.co/x")
    assert result == " ".join(result.split())
    assert result.endswith("HTTPURL")


def test_the_ensemble_is_the_mean_of_its_members_probabilities():
    votes = [np.array([[0.7, 0.2, 0.1]]), np.array([[0.1, 0.3, 0.6]]), np.array([[0.4, 0.4, 0.2]])]
    np.testing.assert_allclose(fuse(votes, Calibration()), [[0.4, 0.3, 0.3]])


def test_a_folds_threshold_is_fitted_without_that_folds_labels(monkeypatch):
    rows, members = simulated(100)
    seen = []

    def spy(found, gold, objective):
        seen.append(len(gold))
        return 0.1 * len(seen), 0

    monkeypatch.setattr(decision, "best_threshold", spy)
    predicted = out_of_fold(members[:1], rows, load_recipe("run2"))
    assert seen == [len(fit) for fit, _ in folds(rows)]
    for number, (_, test) in enumerate(folds(rows), 1):
        for row in (predicted[index] for index in test):
            assert (row.label != "none") == (row.shares.enthymeme >= 0.1 * number)


def test_the_threshold_is_where_scikit_learns_macro_f1_peaks():
    found = np.random.default_rng(0).beta(2, 4, 5000)
    gold = np.random.default_rng(1).random(5000) < found**2
    threshold, _ = best_threshold(found, gold, "binary_f1")
    scores = [f1_score(gold, found >= t, average="macro") for t in np.arange(0.05, 0.95, 0.01)]
    assert f1_score(gold, found >= threshold, average="macro") > max(scores) - 0.01
