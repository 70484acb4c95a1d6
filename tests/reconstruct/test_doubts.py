import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from judgeflow.reconstruct.doubts import (
    ALL_CONTRADICT,
    CONTRADICTS,
    DISAGREE,
    NAMES,
    REPEATS,
    text_doubts,
)
from tests.helpers import enthymemes, results

POST = "They closed the only night bus, so driving is fine. Ask @LeedsCouncil about Route 66."


@pytest.mark.parametrize(
    ("sentence", "doubts"),
    [
        ("People without public transport cannot be blamed for driving.", []),
        ("Leeds Council leaves people on Route 66 no choice.", []),
        ("If they closed the only night bus, then driving is fine.", [REPEATS]),
        ("Driving is not fine.", [CONTRADICTS]),
        ("Bus cuts in Manchester leave people no choice.", [NAMES]),
        ("Bus cuts leave 4,000 people no choice.", [NAMES]),
    ],
)
def test_what_the_words_give_away(sentence, doubts):
    assert text_doubts(sentence, POST) == doubts


def judge_says(lab, fields):
    def script(call):
        if call.kind == "judge":
            return call.reply([json.dumps(json.loads(call.texts()[0]) | fields(call))])
        return None

    lab.script = script


def test_a_judges_doubts_show_everywhere(run, cli, lab):
    judge_says(lab, lambda call: {"doubts": ["may misread the post"]})
    enthymemes(1)
    outputs = [run().err, cli("show").out, cli("show", "1").out, cli("show", "--doubted").out]
    assert all("may misread the post" in output for output in outputs)
    assert results()[0]["doubts"] == ["may misread the post"]
    with Path("runs/tweets/predictions.csv").open() as file:
        head, row = csv.reader(file)
    assert (head[11], row[11]) == ("doubts", "may misread the post")


def test_a_candidate_that_contradicts_never_wins(run, lab):
    judge_says(
        lab, lambda c: {"contradicts": [i for i, t in enumerate(c.candidates, 1) if "Plain" in t]}
    )
    enthymemes(1)
    run()
    (row,) = results()
    assert [each["prompt"] for each in row["candidates"]] == ["scheme"] * 4 + ["plain"] * 4
    assert row["proposition"].startswith("Scheme assumption 1")


@pytest.mark.parametrize("rounds", [1, 2])
def test_if_all_contradict_it_samples_again_and_then_gives_no_sentence(run, lab, rounds):
    judge_says(lab, lambda c: {"contradicts": list(range(1, 9)) * (len(lab.of("judge")) <= rounds)})
    enthymemes(1)
    assert run().status == 0
    (row,) = results()
    assert (len(lab.of("generate")), len(lab.of("scheme"))) == (4, 1)
    assert [each["reason"] for each in row["rejected"]] == ["contradicts the post"] * 8
    if rounds == 1:
        assert (row["proposition"][:18], row["doubts"]) == ("Plain assumption 5", [])
    else:
        assert (row["proposition"], row["doubts"]) == (None, [ALL_CONTRADICT])


def test_samples_with_nothing_in_common_are_a_doubt(run, lab):
    sentences = [
        "Apples should be sold by their weight.", "Bridges that creak will soon fall down.",
        "Councils never listen to young renters.", "Doctors deserve much shorter night shifts.",
    ]  # fmt: skip
    lab.script = lambda c: c.kind == "generate" and c.reply([f"{s}" for s in sentences])
    Path("judgeflow.toml").write_text(
        "generator.scheme_samples = 0\n" + Path("judgeflow.toml").read_text()
    )
    enthymemes(1)
    run()
    assert results()[0]["doubts"] == [DISAGREE]


def test_a_hosted_run_with_doubts_loads_no_local_model(lab):
    command = ["run", enthymemes(1), "--detector=given", "--generator=lab:w", "--judge=gem:j"]
    command = [sys.executable, "-X", "importtime", "-m", "judgeflow", *command]
    assert (
        " torch\n" not in subprocess.run(command, capture_output=True, text=True, check=True).stderr
    )
