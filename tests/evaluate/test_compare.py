import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import judgeflow
from judgeflow.evaluate.labels import Answers, measures
from judgeflow.evaluate.uncertainty import Measure, Resampler, holm
from tests.helpers import annotated, write_csv

NAMES = ["none", "premise", "conclusion"]
SHARES = [97 / 148, 45 / 148, 6 / 148]


def noisy(gold, wrong, rng):
    return np.where(rng.random(len(gold)) < wrong, rng.choice(3, len(gold), p=SHARES), gold)


def table(name, labels):
    return write_csv(name, [{"id": i, "label": NAMES[each]} for i, each in enumerate(labels)])


@pytest.fixture
def files():
    rng = np.random.default_rng(0)
    gold = rng.choice(3, 148, p=SHARES)
    table("gold.csv", gold)
    systems = {"a.csv": 0.5, "=b_&.csv": 0.5, "perfect.csv": 0}
    return [table(name, noisy(gold, wrong, rng)) for name, wrong in systems.items()]


def test_each_system_stands_beside_the_first_and_noise_is_called_noise(cli, files):
    found = json.loads(cli("compare", *files, "--gold", "gold.csv", "--json").out)
    assert found == judgeflow.compare(*files, gold="gold.csv")
    first, twin, perfect = (system["binary_macro_f1"] for system in found["systems"])
    assert first["value"] == pytest.approx(
        judgeflow.score("a.csv", "gold.csv")["binary"]["macro_f1"]
    )
    assert first["interval"][0] < first["value"] < first["interval"][1]
    assert perfect["difference"] == pytest.approx(1 - first["value"])
    assert (first["p"], twin["significant"], perfect["significant"]) == (1, False, True)
    assert len(found["baselines"]) == 2
    shown = cli("compare", *files[:2], "--gold", "gold.csv").out
    assert "no system can be told apart from a" in " ".join(shown.split())
    ids = [row["id"] for row in found["disagreements"] if row["labels"][0] != row["labels"][1]]
    assert ", ".join(ids[:3]) in shown


def test_a_name_stays_text_in_every_format(cli, files):
    def printed(format):
        return cli("compare", *files, "--gold", "gold.csv", "--format", format).out

    assert r"& =b\_\& &" in printed("latex")
    assert r"\toprule" in printed("latex")
    assert r"| =b\_\& |" in printed("markdown")
    assert list(csv.DictReader(printed("csv").splitlines()))[1]["system"] == "'=b_&"


@pytest.mark.parametrize("metric", ["binary_macro_f1", "three_class_macro_f1"])
def test_equally_good_systems_are_told_apart_about_one_time_in_twenty(metric):
    rng, resampler = np.random.default_rng(1), Resampler(148)

    def trial():
        gold = rng.choice(3, 148, p=SHARES)
        truth, *systems = (Answers(np.eye(3)[noisy(gold, p, rng)], None) for p in (0, 0.5, 0.5))
        return resampler.p_value(*(measures(each, truth)[metric] for each in systems))

    assert 0.02 <= np.mean([trial() < 0.05 for _ in range(400)]) <= 0.075


@pytest.mark.parametrize("posts", [148, 20_000])
def test_on_accuracy_the_test_agrees_with_the_exact_one(posts):
    one, other = np.random.default_rng(2).random((2, posts)) < 0.7
    exact = stats.binomtest(int((one & ~other).sum()), int((one != other).sum())).pvalue
    ours = Resampler(posts).p_value(Measure.mean(one), Measure.mean(other))
    assert ours == pytest.approx(exact, abs=0.04)


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_a_runs_cost_time_and_sentences_are_compared_on_the_posts_that_all_have(run, cli, bertweet):
    run(file=annotated(12))
    run("--limit", 9, "--judge", "none", "-o", "short", file="labelled.csv", judge=())
    options = "--gold", "labelled.csv", "--embedder", bertweet, "--json"
    done = cli("compare", "runs/labelled", "short", *options)
    found = json.loads(done.out)
    assert (found["rows"], "lacks 3 of the ids" in done.err) == (9, True)
    seconds = json.loads(Path("short/run.json").read_text())["seconds"]
    assert found["systems"][1]["seconds"] == seconds
    assert found["systems"][1]["similarity"]["p"] > 0
    assert found["baselines"][-1]["name"] == "copying the tweet"
