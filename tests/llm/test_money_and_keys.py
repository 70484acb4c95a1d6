import re
from pathlib import Path

import pytest

from judgeflow.config import Config
from judgeflow.hosts import ProviderConfig
from judgeflow.llm.prices import find_price
from tests.helpers import configure, enthymemes, for_providers, results, run_info
from tests.host import Host, error

PRICES = """
prices."lab:writer" = { input = 100, output = 100 }
prices."gem:judge" = { input = 100, output = 100 }
"""
CUT = ["length", "MAX_TOKENS"]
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


def test_an_unknown_price_is_assumed_and_capped_but_loopback_is_free(run, lab, monkeypatch):
    enthymemes(30)
    assert "assumed" not in run("--max-cost", "0", "--limit", "1").err
    assert run_info()["counts"]["status"] == {"ok": 1}
    monkeypatch.setattr(ProviderConfig, "is_loopback", False)
    done = run("--max-cost", "0.3", "-o", "far")
    assert (done.status, "out a million tokens is assumed" in done.err) == (1, True)
    assert 0.2 < run_info("far")["cost"] <= 0.3
    for_providers("free = true")
    assert run("--max-cost", "0").status == 0


@pytest.mark.parametrize(
    "usage",
    [
        None, "many", {"prompt_tokens": 0, "completion_tokens": 0},
        {"prompt_tokens": None, "completion_tokens": None},
        {"prompt_tokens": -9, "completion_tokens": "NaN", "cost": 0},
    ],
)  # fmt: skip
@pytest.mark.parametrize("empty", [False, True])
def test_the_cap_holds_whatever_a_host_reports(run, lab, usage, empty):
    lab.script = lambda call: (200, call.reply([""] if empty else None)[1] | {"usage": usage})
    configure(PRICES)
    enthymemes(100)
    assert run("--max-cost", "0.3", judge=["lab:writer"]).status == 1
    served = sum(len(str(call.body["messages"])) / 5 for call in lab.calls) * 100 / 1e6
    assert 0 < served <= run_info()["cost"] <= 0.33


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"input_tokens": 3000, "output_tokens": 2000}, 0.5),
        ({"prompt_tokens": 3000, "total_tokens": 5000}, 0.5),
        ({"prompt_tokens": 3000, "completion_tokens": 2000, "cost": 0.125}, 0.125),
        ({"estimated_cost": 0.25}, 0.25),
    ],
)
def test_usage_under_other_names_and_the_hosts_own_charge(run, lab, usage, cost):
    lab.script = lambda call: (200, call.reply()[1] | {"usage": usage})
    configure(PRICES)
    enthymemes(1)
    run(judge=["lab:writer"])
    assert run_info()["cost"] == pytest.approx(4 * cost)


@pytest.mark.parametrize(("role", "kind"), [("generator", "generate"), ("judge", "judge")])
def test_a_higher_max_tokens_buys_only_what_was_cut_short(run, cli, lab, role, kind):
    lab.script = lambda c: (
        c.kind == kind and "number 2 " in c.tweet and c.reply(finish=CUT[c.gemini])
    )
    enthymemes(4)
    assert run().status == 1
    lab.script, config = lambda call: None, Path("judgeflow.toml").read_text()
    for limit, tweets in ((5000, {"Tweet number 2 makes a case."}), (6000, set())):
        lab.calls.clear()
        Path("judgeflow.toml").write_text(f"{role}.max_tokens = {limit}\n{config}")
        assert run().status == 0
        assert {call.tweet for call in lab.calls} == tweets
    assert cli("show", "1", "--prompts").out.count("To ") == 4


@pytest.mark.parametrize(
    ("provider", "variable", "path"),
    [
        ("anthropic", "ANTHROPIC_API_KEY", "/anthropic/chat/completions"),
        ("mistral", "MISTRAL_API_KEY", "/mistral/chat/completions"),
        ("azure", "AZURE_OPENAI_API_KEY", "/openai/v1/chat/completions"),
        ("lmstudio", None, "/lmstudio/chat/completions"),
        ("vertex", "VERTEX_API_KEY", "/vertex/v1beta1/publishers/google/models/m:generateContent"),
    ],
)
def test_a_named_provider_needs_only_its_key(run, lab, monkeypatch, provider, variable, path):
    monkeypatch.setenv(variable or "UNUSED", SECRET)
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", f"{lab.url}/")
    enthymemes(1)
    assert run(generator=[f"{provider}:m"], judge=[f"{provider}:m"]).status == 0
    assert {call.path for call in lab.calls} == {path}
    assert (SECRET in str(lab.calls)) == bool(variable)
    assert provider not in str(Config().generator.models + Config().judge.models)


def test_a_server_of_ones_own_under_a_built_in_name_needs_no_key(run, lab):
    configure(f'providers.mistral.base_url = "{lab.url}/mine"')
    enthymemes(1)
    assert run(generator=["mistral:m"]).status == 0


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
