"""Outages, replies without end, and parameters that a host turns down."""

import gzip
import time
from itertools import repeat

import pytest

from judgeflow.llm import health, sender
from tests.helpers import enthymemes, for_providers, results, run_info
from tests.host import error

BOMB = gzip.compress(b" " * 10**7)


@pytest.mark.parametrize("outage", [1, 60])
def test_rows_wait_out_a_brief_outage_but_not_a_long_one(run, lab, outage):
    def script(call):
        first = lab.of(model="first")
        is_down = call in first[5:] and call.time < first[5].time + outage
        return is_down and error(503, "Down")

    lab.script = script
    enthymemes(30, scheme="sign")
    done = run(judge=["lab:first", "gem:second"])
    assert (done.status, done.err.count("Waiting for lab:first")) == (0, 1)
    assert run_info()["counts"]["status"]["ok"] == (30 if outage < health.PATIENCE else 5)


def test_a_rate_limit_that_never_lifts_has_an_end(run, lab, monkeypatch):
    monkeypatch.setattr(health, "PATIENCE", 0.3)
    lab.script = lambda call: call.model == "first" and error(429, "Slow", {"retry-after": "0.05"})
    enthymemes(2)
    assert run(judge=["lab:first", "gem:second"]).status == 0
    assert all("does not lift" in row["fallbacks"][0]["reason"] for row in results())


def drip():
    while True:
        time.sleep(0.05)
        yield b" "


@pytest.mark.parametrize("kind", ["lab", "gem"])
@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda call: (200, drip()), "timed out"),
        (lambda call: (200, repeat(b" " * 2**16)), "over 4 MB"),
        (lambda call: (500, repeat(b" " * 2**16)), "over 4 MB"),
        (lambda call: call.reply(["word " * 10**6]), "over 4 MB"),
        (lambda call: (200, iter([BOMB]), {"content-encoding": "gzip"}), "over 4 MB"),
    ],
)
def test_every_reply_has_a_deadline_and_a_size(run, lab, monkeypatch, kind, answer, reason):
    monkeypatch.setattr(sender, "ATTEMPTS", 1)
    for_providers(f"timeout = {1 if reason == 'timed out' else 60}")
    lab.script = lambda call: call.model == "first" and answer(call)
    enthymemes(1)
    assert run(judge=[f"{kind}:first"]).status == 1
    assert reason in results()[0]["fallbacks"][-1]["reason"]


@pytest.mark.parametrize(
    ("provider", "field", "message"),
    [
        ("lab", "seed", "extra_forbidden at body.seed"),
        ("lab", "temperature", "'temperature' is fixed at 1"),
        ("lab", "max_tokens", "Unsupported: use 'max_completion_tokens', not 'max_tokens'"),
        ("lab", "response_format", "This model does not support json_schema"),
        ("gemini", "thinkingConfig", "Thinking level is not supported for this model."),
        ("gemini", "responseJsonSchema", "Unknown name responseJsonSchema"),
    ],
)
def test_a_refused_parameter_is_left_out_from_then_on(
    run, lab, monkeypatch, provider, field, message
):
    def has_it(call):
        return field in call.body.get("generationConfig", call.body)

    monkeypatch.setenv("GEMINI_API_KEY", "dummy")
    lab.script = lambda call: has_it(call) and error(400, message)
    enthymemes(1)
    assert run(generator=[f"{provider}:m"], judge=[f"{provider}:m"]).status == 0
    assert sum(map(has_it, lab.calls)) == 1
    assert provider == "gemini" or {"max_tokens", "max_completion_tokens"} & set(lab.calls[-1].body)
