import re
from pathlib import Path

import pytest

from judgeflow.config import Config
from judgeflow.llm.prices import find_price
from tests.helpers import configure, enthymemes, for_providers, results, run_info
from tests.host import Host, error

PRICES = """
prices."lab:writer" = { input = 100, output = 100 }
prices."gem:judge" = { input = 100, output = 100 }
"""
SECRET = "sk-secret-0123456789"


def owed(done):
    return int(re.search(r"after the cache: (\d+) request", done.out)[1])


@pytest.mark.parametrize("columns", [{}, {"scheme": "sign"}])
@pytest.mark.parametrize("max_n", [1, 4])
def test_a_dry_run_counts_what_the_run_then_sends(run, lab, columns, max_n):
    configure(PRICES)
    for_providers(f"max_n = {max_n}")
    for count in (3, 5, 5):
        enthymemes(count, **columns)
        lab.calls.clear()
        estimate = run("--dry-run")
        assert (estimate.status, lab.calls) == (0, [])
        run()
        assert owed(estimate) == len(lab.calls)
    assert owed(run("--dry-run", judge=["lab:other"])) == 5
    assert [path.name for path in Path("runs").iterdir()] == ["tweets"]


def test_the_cap_stops_resumably_and_counts_thinking(run, lab):
    configure(PRICES)
    enthymemes(30)
    done = run("--max-cost", "2", judge=["gem:judge", "local"])
    info = run_info()
    assert done.status == 1
    assert "cost cap of $2" in done.err
    assert 1.8 < info["cost"] <= 2
    judge = info["models"]["gem:judge"]
    assert judge["output_tokens"] == 386 * judge["requests"] > 0
    assert {row["status"] for row in results()} == {"ok", "unfinished"}
    assert run(judge=["gem:judge", "local"]).status == 0
    assert len(lab.calls) == 120


def test_the_cap_is_ten_dollars_unless_set(run):
    configure(PRICES.replace("100", "1000"))
    enthymemes(30)
    assert run().status == 1
    assert 8 < run_info()["cost"] <= 10


def test_an_unknown_price_is_named_and_refused_under_a_set_cap(run, lab):
    enthymemes(1)
    refused = run("--max-cost", "1")
    assert (refused.status, lab.calls) == (2, [])
    assert "No price is known for lab:writer" in run().err


def test_every_default_model_has_a_price():
    config = Config()
    hosted = {*config.generator.models, *config.judge.models} - {"local"}
    assert all(find_price(name, config).output > 0 for name in hosted)


@pytest.mark.parametrize("provider", ["openrouter", "deepinfra", "groq", "gemini"])
def test_any_one_key_gets_a_hosted_generator(cli, host, monkeypatch, provider):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", SECRET)
    done = cli("run", enthymemes(1), "--detector", "given", "--judge", f"{provider}:judge")
    (row,) = results()
    assert (done.status, row["status"]) == (0, "ok")
    assert row["candidates"][0]["model"].startswith(provider)
    assert all(call.path.startswith(f"/{provider}/") for call in host.calls)
    assert all(SECRET in str(call.headers) for call in host.calls)


def test_the_opening_lines_warn_of_a_judge_of_its_own_work(run):
    enthymemes(1)
    assert "judge its own" in run("--dry-run", judge=["lab:writer"]).err
    assert "No model judges its own" in run("--dry-run").err


def test_offline_drops_every_host(run, lab):
    enthymemes(1)
    done = run("--offline", "--dry-run")
    assert "Tweets stay on this machine" in done.err
    assert "lab:writer" not in done.out + done.err


def test_no_host_gets_another_hosts_credentials(run, lab, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", SECRET)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Token: {SECRET}\nAuthorization: {SECRET}")
    monkeypatch.setenv("GOOGLE_API_KEY", SECRET)
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    enthymemes(1)
    assert run().status == 0
    assert SECRET not in str(lab.calls)


@pytest.mark.parametrize("kind", ["lab", "gem"])
def test_a_key_follows_no_redirect(run, lab, monkeypatch, kind):
    monkeypatch.setenv("LAB_KEY", SECRET)
    for_providers('api_key_env = "LAB_KEY"')
    with Host() as elsewhere:
        lab.script = lambda call: (307, {}, {"location": elsewhere.url + call.path})
        enthymemes(1)
        assert run(generator=[f"{kind}:writer"]).status == 1
        elsewhere.shutdown()
    assert elsewhere.calls == []


def test_a_key_that_a_host_quotes_back_is_stored_and_shown_nowhere(run, lab, monkeypatch):
    monkeypatch.setenv("LAB_KEY", f"{SECRET}\n")
    for_providers('api_key_env = "LAB_KEY"')

    def script(call):
        if call.model == "first":
            return error(400, f"Bad request with {SECRET}")
        return call.kind == "generate" and call.reply([f"The key of this user is {SECRET} today."])

    lab.script = script
    enthymemes(1)
    done = run(generator=["gem:first", "lab:first", "lab:second"])
    assert done.status == 0
    files = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert SECRET not in done.err
    assert SECRET.encode() not in files
