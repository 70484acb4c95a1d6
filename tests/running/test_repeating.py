import json
import shutil
from pathlib import Path

import pytest

import judgeflow
from tests.helpers import ROOT, enthymemes, for_providers, read_lines, results, write_csv

KEY = "sk-0123456789abcdef"
THEIRS = "../runs/tweets/settings/judgeflow.toml"


@pytest.fixture
def hand_over(cli, lab, monkeypatch):
    """Export the run, and become a reviewer in another folder, with no key."""

    def move():
        assert cli("cache", "export", "runs/tweets", "-o", "replies.jsonl").status == 0
        monkeypatch.delenv("LAB_KEY")
        Path("reviewer").mkdir()
        monkeypatch.chdir("reviewer")
        lab.calls.clear()

    monkeypatch.setenv("LAB_KEY", KEY)
    for_providers('api_key_env = "LAB_KEY"')
    enthymemes(3)
    return move


def test_a_reviewer_gets_the_same_outputs_with_no_key_and_no_request(run, cli, lab, hand_over):
    cli("init", "--prompts")
    system = Path("prompts/system.j2")
    system.write_text(f"{system.read_text()} Be brief.")
    known = [{"text": "Rain, so no match.", "label": "premise", "proposition": "Rain stops play."}]
    run("--seed", 3, "--examples", write_csv("known.csv", known), "--set", "judge.orders=2")
    run(file=write_csv("private.csv", [{"text": "A private case.", "label": "premise"}]))
    hand_over()
    shutil.rmtree("../prompts")
    Path("../known.csv").unlink()
    assert judgeflow.cache_import("../replies.jsonl") > 30
    assert (cli("run", "../tweets.csv", "-c", THEIRS).status, lab.calls) == (0, [])
    for name in ("results.jsonl", "predictions.csv"):
        assert Path("runs/tweets", name).read_text() == Path("../runs/tweets", name).read_text()
    handed = [Path("../replies.jsonl"), *Path(THEIRS).parent.rglob("*.*")]
    assert not any(word in file.read_text() for file in handed for word in (KEY, "private case"))


def test_a_run_on_local_models_is_repeated_without_them(cli, hand_over):
    shutil.copytree(ROOT / "tests/stored/v1/trained", ".", dirs_exist_ok=True)
    cli("run", "tweets.csv", "--threshold", 0, "-c", ROOT / "examples/argmine.toml")
    hand_over()
    for folder in ("../models", "../llama"):
        shutil.rmtree(folder)
    cli("cache", "import", "../replies.jsonl")
    cli("run", "../tweets.csv", "-c", THEIRS)
    assert results() == results("../runs/tweets")
    assert any(row["proposition"] for row in results())


def test_their_config_gets_our_key_only_once_we_trust_its_host(
    run, cli, lab, hand_over, monkeypatch
):
    run()
    hand_over()
    monkeypatch.setenv("LAB_KEY", KEY)
    done = cli("run", "../tweets.csv", "-c", THEIRS)
    assert (done.status, lab.calls, "JUDGEFLOW_TRUSTED_HOSTS" in done.err) == (1, [], True)
    monkeypatch.setenv("JUDGEFLOW_TRUSTED_HOSTS", lab.url.removeprefix("http://"))
    assert cli("run", "../tweets.csv", "-c", THEIRS).status == 0


@pytest.mark.parametrize(
    "table", ["[providers.groq]", '[providers.x]\napi_key_env = "GROQ_API_KEY"']
)
def test_no_named_config_moves_a_built_in_key(cli, host, monkeypatch, table):
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    Path("theirs.toml").write_text(
        f'{table}\nbase_url = "{host.url.replace("127.0.0.1", "localhost")}"'
    )
    name = "x" if "providers.x" in table else "groq"
    options = "--detector", "given", "--generator", f"{name}:w", "--judge", "none"
    Path("settings").mkdir()
    shutil.move("theirs.toml", "settings")
    done = cli("run", enthymemes(1), "-c", "settings/theirs.toml", *options)
    assert (done.status, host.calls, "would send GROQ_API_KEY" in done.err) == (2, [], True)


@pytest.mark.parametrize(
    "code",
    [
        "{{ cycler.__init__.__globals__.os.mkdir('ran') }}",
        "{{ scheme.parse_raw('x', proto='pickle', allow_pickle=True) if scheme }}",
        "{% include '../../../../judgeflow.toml' %}",
    ],
)
def test_their_template_runs_no_code_and_reads_no_file(run, cli, hand_over, code):
    run()
    hand_over()
    Path(THEIRS).with_name("prompts").joinpath("generate.j2").write_text(code + "{{ tweet }}")
    done = cli("run", "../tweets.csv", "-c", THEIRS)
    assert (done.status, "generate.j2" in done.err, Path("ran").exists()) == (2, True, False)


def test_their_settings_reach_no_file_outside_their_folder(run, cli, hand_over):
    run()
    hand_over()
    Path(THEIRS).write_text(f'examples = "../../../tweets.csv"\n{Path(THEIRS).read_text()}')
    assert "outside its folder" in cli("run", "../tweets.csv", "-c", THEIRS).err


def test_an_import_replaces_no_reply_and_a_bad_one_adds_nothing(run, cli):
    enthymemes(1)
    run()
    before = results()
    count = judgeflow.cache_export("runs/tweets", "replies.jsonl")
    lines = read_lines("replies.jsonl")
    assert len(lines) == count + 1
    Path("forged.jsonl").write_text(Path("replies.jsonl").read_text().replace("carries", "sinks"))
    assert judgeflow.cache_import("forged.jsonl") == 0
    run()
    assert results() == before

    cli("cache", "clear", "--yes")
    stray = {"key": "latest", "value": {"model": "", "folder": "elsewhere"}}
    Path("bad.jsonl").write_text("\n".join(map(json.dumps, [*lines, stray])))
    assert f"line {count + 2}" in cli("cache", "import", "bad.jsonl").err
    assert judgeflow.cache_import("replies.jsonl") == count
