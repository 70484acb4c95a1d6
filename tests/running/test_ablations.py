import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeflow.examples import is_near_copy
from judgeflow.overrides import overrides
from judgeflow.running.judge_test import cases
from tests.helpers import enthymemes, results, run_info, write_csv

POST = "The mayor closed the library, so she cannot care about children."


def test_a_new_seed_draws_new_samples_and_the_default_keeps_its_own(run, lab):
    enthymemes(1, scheme="sign")
    run()
    run("--seed", 0)
    assert len(lab.of("generate")) == 2
    run("--seed", 7, "-o", "seven")
    assert len({call.seed for call in lab.of("generate")}) == 2
    assert results("seven")[0]["proposition"] != results()[0]["proposition"]


def test_set_reaches_any_key_and_a_wrong_one_is_named(run, lab):
    enthymemes(1)
    run("--set", "generator.scheme_samples=0", "--set", "providers.lab.options.user=desk")
    assert [(call.n, call.body["user"]) for call in lab.of(model="writer")] == [(4, "desk")]
    settings = tomllib.loads(Path("runs/tweets/settings/judgeflow.toml").read_text())
    assert (settings["generator"]["scheme_samples"], settings["detector"]) == (0, "given")
    for wrong, named in (("generator.samples=1", "samples"), ("seed", "KEY=VALUE")):
        done = run("--set", wrong)
        assert (done.status, named in done.err) == (2, True)


@given(st.lists(st.from_regex(r"[a-z_]+", fullmatch=True), min_size=1, max_size=3), st.integers())
def test_an_assignment_is_the_table_that_toml_would_give(keys, value):
    line = f"{'.'.join(keys)}={value}"
    assert overrides([line]) == tomllib.loads(line)


def test_the_threshold_decides_the_label(run):
    shares = {"prob_none": 0.6, "prob_premise": 0.3, "prob_conclusion": 0.1}
    write_csv("tweets.csv", [{"text": POST} | shares])
    run("--threshold", 0.35)
    assert results()[0]["label"] == "implicit_premise"
    run("--threshold", 0.45, "-o", "strict")
    assert results("strict")[0]["label"] == "none"


def test_without_a_judge_the_sentence_most_like_the_others_wins(run, lab):
    written = [
        "Bananas are a very good source of potassium.",
        "People who shut libraries neglect young readers.",
        "People who shut libraries neglect young readers and schools.",
        "A good mayor would keep all the schools open.",
    ]
    lab.script = lambda call: call.kind == "generate" and call.reply(written)
    enthymemes(1)
    run(judge=["none"])
    assert (results()[0]["proposition"], lab.of("judge")) == (written[2], [])


def test_a_scheme_column_counts_only_with_given_labels_and_is_recorded(run, cli, lab):
    enthymemes(1, scheme="sign")
    run()
    assert results()[0]["scheme"] == "sign"
    assert any("Schemes: given" in note for note in run_info()["notes"])
    chains = "--generator", "lab:writer", "--judge", "none"
    cli("run", "tweets.csv", "--detector", "llm", *chains, "-o", "auto")
    assert results("auto")[0]["scheme"] == "values"
    assert not any("Schemes: given" in note for note in run_info("auto")["notes"])


def test_the_nearest_examples_reach_both_prompts_and_never_the_post_itself(cli, lab):
    known = {
        POST: "Leaked answer one is here.",
        f"RT @desk: {POST.upper()} https://t.co/x": "Leaked answer two is here.",
        "They sold the library building to a hotel chain.": "The council puts money first.",
        "Rain again, so the match is off.": "Nobody plays in the rain.",
    }
    rows = [{"text": t, "label": "premise", "proposition": p} for t, p in known.items()]
    options = "--examples", write_csv("known.csv", rows), "--set", "example_count=1"
    file = write_csv("tweets.csv", [{"text": POST}])
    cli("run", file, "--detector", "llm", "--generator", "lab:writer", "--judge", "none", *options)
    for kind in ("detect", "generate"):
        (shown,) = re.findall(r"<example>\n(.*)", lab.of(kind)[0].prompt)
        assert shown == rows[2]["text"]
    assert "The council puts money first." in lab.of("generate")[0].prompt


@pytest.mark.parametrize("copy", [f"{POST} So true!", POST[:40] + "…", POST.replace("she", "he")])
def test_near_copies(copy):
    assert is_near_copy(POST, copy)
    assert not is_near_copy(copy, "The mayor opened a pool for children.")


def test_the_judge_test_tells_a_good_judge_from_one_that_takes_the_first(cli, lab):
    best = {case["best"] for case in cases()}

    def script(call):
        order = [1, 2, 3, 4]
        if call.model == "good":
            order.sort(key=lambda place: call.candidates[place - 1] not in best)
        return call.reply([f'{{"rationale": "So.", "ranking": {order}}}'])

    lab.script = script
    done = cli("doctor", "--judge-test", "--set", 'judge.models=["lab:good", "lab:first"]')
    assert done.out.index("144 requests") < done.out.index("Accuracy")
    shares = [re.findall(r"(\d+)%", line) for line in done.out.splitlines() if "lab:" in line]
    assert shares == [
        ["100", "0", "0", "0", "25", "25", "0"],
        ["25", "25", "25", "25", "100", "0", "100"],
    ]
