from math import log

import pytest

from tests.helpers import configure, enthymemes, results, run_info
from tests.host import error

RIVALS = {"prem": log(0.5), " Premise": log(0.1), "none": log(0.3), "con": log(0.1), "The": -9}


@pytest.fixture
def detect(cli, lab):
    def invoke(*models):
        configure(f"generator.models = {list(models)}")
        return cli("detect", enthymemes(1), "--detector", "llm")

    return invoke


def with_logprobs(call):
    status, body = call.reply(["**premise**"])
    if call.gemini:
        assert call.body["generationConfig"]["responseLogprobs"]
        top = [{"token": token, "logProbability": value} for token, value in RIVALS.items()]
        body["candidates"][0]["logprobsResult"] = {
            "chosenCandidates": [{"token": "**"}, {"token": "prem"}],
            "topCandidates": [{"candidates": []}, {"candidates": top}],
        }
    elif call.model == "together":
        if "top_logprobs" in call.body:
            return error(400, "logprobs must be an integer")
        body["choices"][0]["logprobs"] = {"tokens": ["**", "prem"], "top_logprobs": [{}, RIVALS]}
    else:
        assert call.body["logprobs"]
        top = [{"token": token, "logprob": value} for token, value in RIVALS.items()]
        places = [{"token": "**", "top_logprobs": []}, {"token": "prem", "top_logprobs": top}]
        body["choices"][0]["logprobs"] = {"content": places}
    return status, body


@pytest.mark.parametrize("model", ["lab:m", "gem:m", "lab:together"])
def test_probabilities_come_from_logprobs_in_one_cached_request(detect, cli, lab, model):
    lab.script = with_logprobs
    assert detect(model).status == 0
    (row,) = results()
    assert list(row["probabilities"].values()) == pytest.approx([0.3, 0.6, 0.1], abs=1e-3)
    assert row["label"] == "implicit_premise"
    cli("detect", "tweets.csv", "--detector", "llm")
    assert (results(), [call.status for call in lab.calls].count(200)) == ([row], 1)


@pytest.mark.parametrize("refuses", [False, True])
def test_without_logprobs_they_come_from_five_samples(detect, lab, refuses):
    votes = ["None.", "implicit_conclusion", "The label is: conclusion", "Conclusion", "premise"]

    def script(call):
        if refuses and "logprobs" in call.body:
            return error(400, "logprobs is not supported")
        return call.reply(votes[call.seed - 1 :][: call.n])

    lab.script = script
    detect("lab:m")
    (row,) = results()
    assert row["label"] == "implicit_conclusion"
    assert list(row["probabilities"].values()) == pytest.approx(
        [1.1 / 5.3, 1.1 / 5.3, 3.1 / 5.3], abs=1e-5
    )


def test_it_goes_down_the_chain_and_never_passes_a_failure_for_none(detect, cli, lab):
    lab.script = lambda call: call.model == "first" and call.reply(["I cannot say."] * call.n)
    assert detect("lab:first", "lab:second").status == 0
    assert results()[0]["status"] == "fallback"
    lab.script = lambda call: error(401, "Bad key")
    assert cli("detect", enthymemes(2), "--detector", "llm").status == 1
    assert results()[1]["status"] == "unfinished"
    assert "not labelled" in results()[1]["doubts"][0]


def test_the_cap_holds_and_a_run_goes_on_to_task_2(cli, lab):
    configure('prices."lab:m" = { input = 100, output = 100 }')
    command = ["run", enthymemes(30), "--detector", "llm", "--generator=lab:m", "--judge=gem:j"]
    done = cli(*command, "--max-cost", "0.5")
    assert (done.status, "Tweets are sent to" in done.err) == (1, True)
    assert run_info()["cost"] <= 0.5
    assert cli(*command).status == 0
    assert all(row["proposition"] for row in results())


def test_with_no_key_it_says_what_is_needed(cli, host):
    done = cli("detect", enthymemes(1), "--detector", "llm")
    assert (done.status, host.calls, "set a key" in done.err) == (2, [], True)
