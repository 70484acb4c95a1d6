import json
from pathlib import Path

import pytest

from judgeflow.config import Config, load_config
from tests.helpers import configure, enthymemes, results, write_csv
from tests.host import error


@pytest.mark.parametrize(
    ("arguments", "config", "message"),
    [
        (["missing.csv"], "", "missing.csv"),
        (["tweets.csv", "--detector", "nowhere"], "", "No detector in nowhere"),
        (["tweets.csv", "--judge", "gpt"], "", "provider:model"),
        (["tweets.csv", "--judge", "opnai:gpt"], "", "unknown provider 'opnai'"),
        (["tweets.csv", "--judge", "groq:gpt"], "", "GROQ_API_KEY is not set"),
        (["tweets.csv", "--generator", "local:./gone"], "", "no model folder"),
        (["tweets.csv", "-c", "other.toml"], "", "other.toml"),
        (["tweets.csv", "--max-cost", "nan"], "", "max_cost"),
        (["tweets.csv", "-o", "tweets.csv"], "", "overwrite the input"),
        (["tweets.csv"], "[judge]\nmodles = []", "unknown key 'judge.modles'"),
        (["tweets.csv"], "[judge\n", "line 1"),
        (["tweets.csv"], '[providers.groq]\napi_key = "sk-pasted"', "unknown key"),
        (["tweets.csv"], '[providers.groq]\napi_key_env = "sk-pasted"', "environment variable"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(cli, arguments, config, message):
    enthymemes(1)
    Path("judgeflow.toml").write_text(config)
    done = cli("run", *arguments)
    assert (done.status, len(done.err.splitlines())) == (2, 1)
    assert message in done.err
    assert "sk-pasted" not in done.err


def test_show_lists_filters_and_explains_the_latest_run(run, cli, lab):
    enthymemes(3)
    run()
    run("-o", "elsewhere", judge=["lab:other"])
    row = results("elsewhere")[1]
    assert json.loads(cli("show", "2", "--json").out) == row
    shown = cli("show", "2").out
    assert all(f"{c['rank']}. {c['text']}" in shown for c in row["candidates"])
    assert "It is needed." in shown
    assert "Does the audience hold the value?" in shown
    assert lab.of("judge", "other")[1].prompt in "".join(
        cli("show", i, "--prompts").out for i in "123"
    )
    assert len(cli("show").out.splitlines()) == 4
    assert json.loads(cli("show", "--search", "NUMBER 2", "--label", "premise", "--json").out) == [
        row
    ]
    assert (
        json.loads(cli("show", "--run", "runs/tweets", "--model", "lab:other", "--json").out) == []
    )
    assert cli("show", "4").status == 2


def test_escape_codes_and_markup_stay_text(run, cli):
    write_csv(
        "tweets.csv", [{"text": "[bold]hi[/oops] :smile: \x1b[2J\x9b\u202e", "label": "premise"}]
    )
    for output in (run().err, cli("show", "1", "--prompts").out):
        assert "[bold]hi[/oops] :smile: \\x1b[2J\\x9b\\u202e" in output
        assert "\x1b" not in output


def test_init_writes_the_defaults_and_overwrites_nothing(cli):
    cli("init", "--schemes")
    assert load_config() == Config()
    assert len(list(Path("walton_schemes").iterdir())) == 18
    config = Path("judgeflow.toml")
    lines = [line for line in config.read_text().splitlines() if " = " in line or "[" in line[:3]]
    uncommented = "\n".join(line.removeprefix("# ") for line in lines)
    config.write_text(uncommented)
    assert load_config().generator == Config().generator
    cli("init")
    assert config.read_text() == uncommented


def test_doctor_tries_each_entry_once_with_real_settings(cli, lab):
    configure('generator.models = ["groq:a", "lab:b"]\njudge.models = ["gem:c", "lab:d"]')
    lab.script = lambda call: call.model == "d" and error(429, "Busy")
    for _ in range(2):
        done = cli("doctor")
    assert [line.split()[0] for line in done.out.splitlines()] == [
        *("Device:", "Detector:", "skipped", "ok", "ok", "FAILED")
    ]
    assert (done.status, len(lab.calls)) == (1, 6)
    assert "responseJsonSchema" in lab.of(model="c")[0].body["generationConfig"]
