import time
from itertools import pairwise

import pytest

from judgeflow.llm import health, sender
from judgeflow.llm.failures import told_wait
from tests.helpers import enthymemes, for_providers, results, run_info
from tests.host import DROP, error, gemini_quota

DAY, MINUTE = "GenerateRequestsPerDayPerProjectPerModel", "GenerateRequestsPerMinutePerProject"
UPSTREAM = {"code": 502, "message": "Upstream failed"}


def judge_fails(lab, answer, times=10**6):
    """The model `first` gives this answer, the first so many times."""

    def script(call):
        if call.model == "first" and len(lab.of(model="first")) <= times:
            return answer(call) if callable(answer) else answer
        return None

    lab.script = script


TRANSIENT = [
    *((kind, answer) for kind in ("lab", "gem") for answer in (
        error(503, "Overloaded"), (502, "<html>Bad gateway</html>"), DROP,
        (200, "<html>Hello</html>"), (200, ""), (200, {"error": UPSTREAM}), (200, []),
        lambda call: call.reply([""]),
    )),
    ("lab", (200, {"choices": [{"finish_reason": "error", "error": UPSTREAM, "message": {}}]})),
    ("lab", lambda call: call.reply([None])),
    ("lab", error(498, "Flex tier is full")),
    ("gem", error(429, "Resource exhausted.")),
]  # fmt: skip


@pytest.mark.parametrize(("kind", "answer"), TRANSIENT)
def test_a_passing_fault_is_retried_a_bounded_number_of_times_and_never_cached(
    run, lab, kind, answer
):
    enthymemes(1)
    chain = [f"{kind}:first", "lab:second"]
    judge_fails(lab, answer, times=sender.ATTEMPTS + 2)
    assert run(judge=chain).status == 0
    (row,) = results()
    assert (row["status"], row["judge"]["model"]) == ("fallback", "lab:second")
    assert [each["model"] for each in row["fallbacks"]] == chain[:1]
    assert len(lab.of(model="first")) == sender.ATTEMPTS

    run(judge=chain)
    assert (results()[0]["status"], results()[0]["judge"]["model"]) == ("ok", chain[0])


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (DROP, "no connection"),
        ((200, "{}", {"content-length": "many"}), "no connection"),
        ((200, "{}", {"content-encoding": "gzip"}), "no connection"),
        ((200, "{}", {"x-note": "a" * 9000}), "no connection"),
        (lambda call: time.sleep(1), "timed out"),
    ],
)
def test_a_broken_connection_is_told_from_a_slow_one(run, lab, monkeypatch, answer, reason):
    monkeypatch.setattr(sender, "ATTEMPTS", 1)
    for_providers("timeout = 0.5")
    judge_fails(lab, answer)
    enthymemes(1)
    run(judge=["lab:first"])
    assert reason in results()[0]["fallbacks"][-1]["reason"]


@pytest.mark.parametrize("kind", ["lab", "gem"])
def test_a_proxy_named_in_the_environment_is_used(run, lab, monkeypatch, kind):
    monkeypatch.setenv("http_proxy", lab.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    enthymemes(1)
    assert run(generator=[f"{kind}:writer"], judge=[f"{kind}:judge"]).status == 0
    assert all(call.path.startswith(lab.url) for call in lab.calls)


@pytest.mark.parametrize("kind", ["lab", "gem"])
def test_a_time_out_is_retried(run, lab, kind):
    for_providers("timeout = 0.5")
    judge_fails(lab, lambda call: time.sleep(1), times=1)
    enthymemes(1)
    assert run(judge=[f"{kind}:first"]).status == 0
    assert len(lab.of(model="first")) >= 2


@pytest.mark.parametrize(
    ("kind", "answer", "advice"),
    [
        ("lab", error(401, "Bad key"), "key was refused"),
        ("lab", error(402, "Pay up"), "no credit"),
        ("lab", error(429, "Quota", code="insufficient_quota"), "no credit"),
        ("lab", error(404, "No such model.", code="model_not_found"), "retired"),
        ("lab", (410, {"title": "Gone", "detail": "Model reached end of life."}), "retired"),
        ("lab", error(429, "Limit on tokens per day (TPD). Please try again in 2m9.6s."), "daily"),
        ("lab", error(429, "Rate limit exceeded: free-models-per-day"), "daily"),
        ("lab", error(429, "Later", {"retry-after": "7200"}), "daily"),
        (
            "gem",
            error(400, "API key not valid.", details=[{"reason": "API_KEY_INVALID"}]),
            "key was",
        ),
        ("gem", error(400, "Not here.", details=["FAILED_PRECONDITION"]), "region"),
        ("gem", error(404, "Model not found."), "retired"),
        *(
            ("lab", error(429, "Stop.", code=code), "no credit")
            for code in (
                "credit_balance_exhausted",
                "project_spend_limit_exceeded",
                "organization_usage_limit_exceeded",
                "enforced_spend_limit_reached",
            )
        ),
        ("lab", error(400, "Stop.", code="blocked_api_access"), "no credit"),
        ("lab", error(400, "Not served.", code="model_not_available"), "retired"),
        ("gem", error(429, "Your prepayment credits are depleted."), "no credit"),
        ("gem", (200, {"candidates": [{"finishReason": "PUP_LIMITED_DISABLED"}]}), "disabled"),
        ("gem", gemini_quota(DAY), "daily"),
        ("gem", gemini_quota(MINUTE, "Quota exceeded, limit: 0. Please retry in 3s."), "plan"),
    ],
)
def test_a_lasting_fault_switches_the_model_off_with_one_message(run, lab, kind, answer, advice):
    for_providers("concurrency = 1")
    other = "gem" if kind == "lab" else "lab"
    judge_fails(lab, answer)
    enthymemes(4)
    done = run(generator=[f"{other}:writer"], judge=[f"{kind}:first", f"{other}:second"])
    assert len(lab.of(model="first")) == 1
    assert done.err.count("is off for this run") == 1
    assert all(advice in row["fallbacks"][0]["reason"] for row in results())
    assert run_info()["counts"]["judges"] == {f"{other}:second": 4}


@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        ("lab", error(429, "Limit on requests per minute (RPM).", {"retry-after": "0.05"})),
        ("lab", error(429, "Limit on tokens per minute (TPM). Please try again in 50ms.")),
        ("lab", error(402, "Too much in flight", {"retry-after": "0.05"})),
        ("lab", error(503, "No provider is free", {"retry-after": "0.05"})),
        ("gem", gemini_quota(MINUTE)),
    ],
)
def test_a_minute_limit_is_waited_out_and_never_hands_the_row_on(run, lab, kind, answer):
    judge_fails(lab, answer, times=sender.ATTEMPTS + 2)
    enthymemes(1)
    run(generator=["gem:w" if kind == "lab" else "lab:w"], judge=[f"{kind}:first", "lab:second"])
    assert results()[0]["status"] == "ok"
    assert all(b.time - a.time >= 0.05 for a, b in pairwise(lab.of(model="first")))


@pytest.mark.parametrize(
    ("kind", "answer", "reason", "asked", "asked_again"),
    [
        ("gem", (200, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}), "blocked", 1, 0),
        ("gem", (200, {"candidates": [{"finishReason": "SAFETY"}]}), "blocked", 1, 0),
        ("lab", error(403, "Flagged by moderation: 'my credit balance'"), "blocked", 1, 0),
        ("lab", lambda call: call.reply([None], "content_filter"), "blocked", 1, 0),
        ("lab", lambda call: call.reply(["I can't help with that."]), "refused", 1, 0),
        ("gem", (200, {"candidates": [{"finishReason": "MAX_TOKENS"}]}), "cut short", 1, 1),
        ("lab", lambda call: call.reply(finish="length"), "cut short", 1, 1),
        ("lab", error(413, "Too large"), "too large", 1, 1),
        ("lab", error(429, "Request too large (TPM): Limit 9, Requested 99"), "too large", 1, 1),
        ("lab", error(403, "Input token count + max_new_tokens is too high"), "too large", 1, 1),
        ("lab", error(403, "Request blocked: a guardrail"), "a guardrail", 1, 1),
        ("lab", error(404, "No endpoints match your data policy"), "data policy", 1, 1),
        ("gem", error(400, "Invalid argument."), "HTTP 400", 1, 1),
        ("gem", lambda call: call.reply(['{"rationale": "x", "ranking": [99]}']), "invalid", 2, 2),
    ],
)
def test_a_declined_tweet_alone_goes_to_the_next_model(
    run, lab, kind, answer, reason, asked, asked_again
):
    def script(call):
        if call.model == "first" and "number 1 " in call.tweet:
            return answer(call) if callable(answer) else answer
        return None

    lab.script = script
    enthymemes(2)
    for expected in (asked + 1, asked_again):
        lab.calls.clear()
        run(judge=[f"{kind}:first", "lab:second"])
        assert len(lab.of(model="first")) == expected
        assert [row["status"] for row in results()] == ["fallback", "ok"]
        assert reason in results()[0]["fallbacks"][0]["reason"]


def test_when_a_chain_runs_out_the_row_keeps_its_candidates(run, lab):
    lab.script = lambda c: c.kind == "judge" and "number 2 " in c.tweet and error(500, "Oops")
    enthymemes(3)
    assert run().status == 1
    rows = results()
    assert [row["status"] for row in rows] == ["ok", "unfinished", "ok"]
    assert (rows[1]["proposition"], len(rows[1]["candidates"])) == (None, 8)
    lab.script = lambda call: None
    lab.calls.clear()
    assert (run().status, len(lab.calls)) == (0, 1)


def test_a_model_that_keeps_failing_rests_and_is_tried_again(run, lab, monkeypatch):
    for_providers("concurrency = 1")
    monkeypatch.setattr(health, "FIRST_REST", 0.3)
    outage = sender.ATTEMPTS * health.REST_AFTER

    def script(call):
        if call.model == "first" and len(lab.of(model="first")) <= outage:
            return error(503, "Down")
        return time.sleep(0.02 * (call.kind == "generate"))

    lab.script = script
    enthymemes(40, scheme="sign")
    run(judge=["gem:first", "lab:second"])
    assert any("resting" in each["reason"] for row in results() for each in row["fallbacks"])
    assert results()[-1]["status"] == "ok"


@pytest.mark.parametrize(
    "answer", [lambda call: call.reply(call.texts()[:1]), lambda call: error(400, "n must be 1")]
)
def test_a_host_that_ignores_or_refuses_n_still_yields_eight(run, lab, answer):
    lab.script = lambda call: call.n > 1 and answer(call)
    enthymemes(3)
    run()
    assert [(row["status"], len(row["candidates"])) for row in results()] == [("ok", 8)] * 3


@pytest.mark.parametrize(
    ("body", "headers", "seconds"),
    [
        ("Please try again in 2m9.6s.", {}, 129.6),
        ("Please try again in 1h2m3s", {}, 3723),
        ('"retryDelay": "39s"', {}, 39),
        ("", {"retry-after": "Thu, 01 Jan 2015 00:00:00 GMT"}, 0),
        ("", {"retry-after": "soon"}, None),
    ],
)
def test_waits_as_hosts_spell_them(body, headers, seconds):
    assert told_wait(body, headers) == seconds
