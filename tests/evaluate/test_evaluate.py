import json
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn import metrics

import judgeflow
from judgeflow.evaluate.labels import fleiss_kappa
from judgeflow.evaluate.propositions import baselines, measures, summary
from judgeflow.evaluate.scorers import bert_scorer, embedding_scorer
from judgeflow.local.encoder import Encoder
from judgeflow.records import Annotation, Reference
from tests.helpers import annotated, read_csv, write_csv


def labelled(name, labels):
    return write_csv(name, [{"id": i, "label": label} for i, label in enumerate(labels)])


def test_fast_nus_run_2_column_is_rebuilt_from_its_counts(cli):
    counts = {
        ("none", "none"): 65, ("none", "premise"): 28, ("none", "conclusion"): 4,
        ("premise", "none"): 12, ("premise", "premise"): 30, ("premise", "conclusion"): 3,
        ("conclusion", "none"): 2, ("conclusion", "premise"): 3, ("conclusion", "conclusion"): 1,
    }  # fmt: skip
    gold, said = zip(*(pair for pair, count in counts.items() for _ in range(count)), strict=True)
    scores = json.loads(
        cli("evaluate", labelled("p.csv", said), labelled("g.csv", gold), "--json").out
    )
    binary, three = scores["binary"], scores["three_class"]
    figures = [view[name] for name in ("macro_f1", "accuracy") for view in (binary, three)]
    assert figures == pytest.approx([0.6777, 0.4825, 0.6892, 0.6486], abs=5e-5)
    baselines = [view["class_frequencies"]["cross_entropy"] for view in (binary, three)]
    assert baselines == pytest.approx([0.644, 0.769], abs=5e-4)
    assert binary["macro_f1_interval"] == pytest.approx([0.60, 0.75], abs=0.015)
    assert binary["cross_entropy"] is None
    assert "0.6777" in cli("evaluate", "p.csv", "g.csv").out


def test_probability_scores_agree_with_scikit_learn():
    chance = np.random.default_rng(0)
    shares, gold = chance.dirichlet([1, 1, 1], 50), chance.integers(0, 3, 50)
    names = ["none", "premise", "conclusion"]
    rows = [
        {"id": i} | {f"prob_{n}": p for n, p in zip(names, row, strict=True)}
        for i, row in enumerate(shares)
    ]
    scores = judgeflow.score(
        write_csv("p.csv", rows[::-1]), labelled("g.csv", [names[g] for g in gold])
    )
    for view, arguments in (
        ("three_class", (gold, shares)),
        ("binary", (gold > 0, 1 - shares[:, 0])),
    ):
        assert scores[view]["cross_entropy"] == pytest.approx(metrics.log_loss(*arguments))
        assert scores[view]["brier"] == pytest.approx(metrics.brier_score_loss(*arguments))


def test_fleiss_kappa():
    assert fleiss_kappa(np.array([[3, 0], [0, 2], [1, 0]])) == 1
    assert fleiss_kappa(np.array([[2, 0], [1, 1], [0, 2], [2, 0]])) == pytest.approx(7 / 15)


def test_missing_and_extra_ids_are_named(cli):
    write_csv("p.csv", [{"id": i, "label": "none"} for i in (0, 77)])
    done = cli("evaluate", "p.csv", labelled("g.csv", ["none", "premise"]))
    assert "missing from the predictions: 1" in done.err
    assert "extra in the predictions: 77" in done.err
    assert cli("evaluate", write_csv("q.csv", [{"id": 9, "label": "none"}]), "g.csv").status == 2


def test_task_2_averages_over_references_and_then_tweets():
    def row(id, text, *sentences, label="implicit_premise", candidates=()):
        references = tuple(Reference(each, "premise") for each in sentences)
        return Annotation(id, text, label, references=references, candidates=candidates)

    gold = [
        row("1", "a", "a", "b"),
        row("2", "t", "c"),
        row("3", "t", "d"),
        row("4", "t", "e", label="none"),
    ]
    said = [
        row("1", "", "a", candidates=("a", "z")),
        row("2", "", "c", candidates=("c",)),
        row("3", ""),
        row("4", "", "e"),
    ]

    def scorer(pairs):
        return [float(a == b) for a, b in pairs]

    scores = summary(measures(said, gold, scorer) | baselines(said, gold, scorer, judge=True))
    expected = {
        "matched": 0.75, "with_zeros": 0.375, "matched_rows": 2, "with_zeros_rows": 4,
        "copy_tweet": 0.25, "random": 0, "human": 0, "matched_interval": [0.5, 1],
        "random_candidate": 0.625, "best_candidate": 0.75,
    }  # fmt: skip
    assert {name: scores[name] for name in expected} == expected


def test_a_reversal_and_a_restatement_are_counted_and_each_post_gets_a_line(cli, bertweet):
    post, meant = "They built the bridge in a month, so keep off it.", "The bridge is not safe."
    picks = ["The bridge is perfectly safe.", "They built the bridge in a month.", meant, meant]
    gold = [{"id": i, "text": post, "label": "premise", "proposition": meant} for i in range(4)]
    said = [row | {"proposition": pick} for row, pick in zip(gold, picks, strict=True)]
    files = write_csv("p.csv", said), write_csv("g.csv", gold)
    done = cli("evaluate", *files, "--embedder", bertweet, "--table", "posts.csv", "--json")
    faults = json.loads(done.out)["faithfulness"]
    assert (faults["contradicts"], faults["restates"]) == (0.25, 0.25)
    lines = [(row["contradicts"], row["restates"]) for row in read_csv("posts.csv")]
    assert lines == [("1", "0"), ("0", "1"), ("0", "0"), ("0", "0")]


def test_each_bertscore_belongs_to_its_pair(bertweet):
    pairs = [
        ("the low vaccine rule today", "news"),
        ("so", "so"),
        ("new town", "the border people"),
    ]
    encoder = Encoder(bertweet, dtype=torch.float32)

    def by_hand(*texts):
        one, other = (encoder.model(torch.tensor(encoder.tokenize([t])))[0][0, 1:-1] for t in texts)
        cosines = torch.cosine_similarity(one[:, None], other[None], dim=-1).detach()
        precision, recall = cosines.amax(1).mean(), cosines.amax(0).mean()
        return (2 * precision * recall / (precision + recall)).item()

    assert bert_scorer(str(bertweet))(pairs) == pytest.approx(
        [by_hand(*p) for p in pairs], abs=1e-3
    )


def test_a_run_is_scored_and_another_embedder_is_never_called_roscoe(run, cli, bertweet):
    run(file=annotated(12))
    done = cli(
        "evaluate", "runs/labelled", "labelled.csv", "--embedder", bertweet, "--report", "e.html"
    )
    assert done.status == 0
    assert "The best candidate" in done.out
    assert "ROSCOE" not in done.out + Path("e.html").read_text()
    assert cli("evaluate", "runs/labelled", "labelled.csv", "--report", "labelled.csv").status == 2


def test_roscoe_ss_is_half_of_one_plus_the_cosine_of_the_mean_states(bertweet):
    pairs = [("the low vaccine rule today", "news"), ("so", "so"), ("new town", "the border")]
    encoder = Encoder(bertweet, dtype=torch.float32)

    def by_hand(*texts):
        one, other = (encoder.model(torch.tensor(encoder.tokenize([t])))[0].mean(1) for t in texts)
        return (1 + torch.cosine_similarity(one, other).item()) / 2

    expected = [by_hand(*pair) for pair in pairs]
    assert embedding_scorer(str(bertweet))(pairs) == pytest.approx(expected, abs=1e-4)
    assert max(expected) - min(expected) > 0.01


def test_files_that_share_only_their_ids_are_not_scored(cli):
    def table(name, *texts):
        return write_csv(name, [{"id": i, "text": t, "label": "none"} for i, t in enumerate(texts)])

    gold = table("g.csv", "Rents & rates rose 💸 https://t.co/a", "Buses are late.")
    assert cli("evaluate", table("p.csv", "rents &amp; rates  rose", ""), gold).status == 0
    done = cli("evaluate", table("p.csv", "Rents & rates rose", "Trains are late."), gold)
    assert (done.status, done.out) == (2, "")
    assert '"Trains are late." in the first, and "Buses are late."' in done.err


@pytest.mark.parametrize("name", ["predictions.csv", "results.jsonl"])
@pytest.mark.parametrize("command", [["train"], ["finetune"], ["evaluate", "runs/tweets"]])
def test_our_own_output_is_never_taken_for_peoples_without_a_word(run, cli, name, command):
    write_csv("tweets.csv", [{"id": 1, "text": "So.", "label": "none"}])
    run()
    assert "judgeflow's own output" in cli(*command, f"runs/tweets/{name}").err
    assert "own output" not in cli(*command, "tweets.csv").err
