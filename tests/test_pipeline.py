import asyncio
import csv
import json
import threading
from pathlib import Path

import pytest

import judgeflow
from judgeflow.running import pipeline
from tests.helpers import configure, enthymemes, for_providers, results, run_info, write_csv
from tests.host import sentence


@pytest.mark.parametrize(("generator", "judge"), [("lab:a", "gem:b"), ("gem:a", "lab:b")])
def test_either_sdk_fills_either_role(run, lab, generator, judge):
    enthymemes(1)
    done = run(generator=[generator], judge=[judge])
    (row,) = results()
    assert (done.status, done.out) == (0, "")
    assert (row["status"], row["label"], row["scheme"]) == ("ok", "implicit_premise", "values")
    assert row["proposition"] == sentence(row["text"])
    assert [c["rank"] for c in row["candidates"]] == list(range(1, 9))
    origins = [(c["prompt"], c["temperature"], c["model"]) for c in row["candidates"]]
    assert origins == [("plain", 0.3, generator)] * 4 + [("scheme", 0.7, generator)] * 4
    assert row["judge"]["model"] == judge
    assert len(lab.calls) == 4
    assert run_info()["models"][judge]["served_by"] == ["b-served"]
    assert row["proposition"] in done.err
    assert lab.url.removeprefix("http://") in done.err


def test_the_label_fixes_the_role_and_none_costs_nothing(run, lab):
    rows = [("a", "One.", "none"), ("b", "Two.", "Implicit Conclusion"), ("c", "", "premise")]
    write_csv("tweets.csv", [{"id": i, "text": t, "label": label} for i, t, label in rows])
    run()
    assert [row["label"] for row in results()] == ["none", "implicit_conclusion", "none"]
    assert {call.tweet for call in lab.calls} == {"Two."}
    assert all("missing conclusion" in call.prompt for call in lab.of("generate"))
    with Path("runs/tweets/predictions.csv").open() as file:
        table = list(csv.DictReader(file))
    assert [row["generator"] for row in table] == ["", "lab:writer", ""]


def test_all_reconstructs_every_tweet_without_its_label(run, lab):
    write_csv(
        "tweets.csv", [{"text": f"{label}!", "label": label} for label in ("none", "premise")]
    )
    run("--all")
    assert all(row["proposition"] for row in results())
    assert not any("missing premise" in call.prompt for call in lab.calls)


def test_a_scheme_cell_replaces_the_request(run, lab):
    enthymemes(1, scheme="Slippery Slope")
    run()
    assert not lab.of("scheme")
    assert sum("slippery slope" in call.prompt for call in lab.of("generate")) == 1


def test_only_what_changed_is_paid_for(run, lab):
    def sent(*arguments, **chains):
        lab.calls.clear()
        assert run(*arguments, **chains).status == 0
        return [call.kind for call in lab.calls]

    enthymemes(3)
    assert len(sent()) == 12
    first = results()
    assert sent() == []
    assert results() == first
    enthymemes(4)
    assert len(sent()) == 4
    assert sent(judge=["lab:other"]) == ["judge"] * 4
    assert results()[:3] == first, "the run to compare with is still there"
    assert results("runs/tweets-2")[0]["judge"]["model"] == "lab:other"
    assert sent(generator=["lab:other"]).count("generate") == 8
    configure("generator.plain_temperature = 0.4")
    assert sent().count("generate") == 4


def test_samples_are_cached_by_index_whatever_n_is(run, lab):
    enthymemes(1)
    run()
    for_providers("max_n = 1")
    configure("generator.plain_samples = 5")
    lab.calls.clear()
    run()
    assert [call.seed for call in lab.of("generate")] == [5]


def test_identical_tweets_share_their_requests(run, lab):
    write_csv("tweets.csv", [{"id": i, "text": "Same.", "label": "premise"} for i in range(9)])
    run()
    assert len(lab.calls) == 4
    assert {row["status"] for row in results()} == {"ok"}


def test_a_slow_tweet_holds_up_no_other_and_the_order_stays(run, lab):
    others_judged = threading.Event()

    def script(call):
        if len(lab.of("judge")) == 4:
            others_judged.set()
        if "number 1 " in call.tweet:
            others_judged.wait(10)

    lab.script = script
    enthymemes(5)
    run()
    assert "number 1 " in lab.of("judge")[-1].tweet
    assert [row["id"] for row in results()] == list("12345")


def test_a_file_longer_than_the_window(run, monkeypatch):
    monkeypatch.setattr(pipeline, "WINDOW", 3)
    enthymemes(10)
    run()
    assert [row["proposition"] for row in results()] == [sentence(r["text"]) for r in results()]
    assert len(results()) == 10


def test_results_feed_another_run_but_are_never_overwritten_by_it(run, lab):
    enthymemes(2)
    run()
    before = results()
    assert run(file="runs/tweets/results.jsonl").status == 0
    assert [row["proposition"] for row in results("runs/results")] == [
        r["proposition"] for r in before
    ]
    refused = run("-o", "runs/tweets", file="runs/tweets/results.jsonl")
    assert (refused.status, results()) == (2, before)


def test_a_trial_or_a_namesake_does_not_replace_a_run(run):
    enthymemes(3)
    run()
    run("--limit", "1")
    Path("other").mkdir()
    run(file=enthymemes(2, "other/tweets.csv"))
    assert [len(results(f"runs/tweets{n}")) for n in ("", "-2", "-3")] == [3, 1, 2]


def test_python_returns_the_same_records_inside_a_running_loop(lab):
    async def notebook_cell():
        return judgeflow.run(enthymemes(2), detector="given", generator="lab:a", judge=["gem:b"])

    rows = asyncio.run(notebook_cell())
    assert [json.loads(row.model_dump_json()) for row in rows] == results()
