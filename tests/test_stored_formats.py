"""What each released format wrote must keep opening. Never regenerate these files."""

import json
import shutil
from pathlib import Path

import diskcache
import pytest

import judgeflow
from judgeflow.detect.detector import Detector
from judgeflow.store.cache import TextOnly
from tests.helpers import ROOT, enthymemes, results

V1 = Path(__file__).parent / "stored" / "v1"


def test_a_version_1_config_cache_and_run(cli):
    shutil.copytree(V1, ".", dirs_exist_ok=True)
    with diskcache.Cache("cache", disk=TextOnly) as cache:
        for key, value in json.loads(Path("cache.json").read_text()).items():
            cache[key] = json.dumps(value)
    assert "0 requests" in cli("run", "tweets.csv", "--detector", "given", "--dry-run").out
    shown = json.loads(cli("show", "1", "--run", "run", "--json", "--prompts").out)
    assert len(shown.pop("prompts")) == 2
    added = {"doubts": [], "context": None, "columns": {}, "corrected": False}
    assert shown == results("run")[0] | added


def test_replies_to_the_default_prompts_are_not_bought_again(cli, host, monkeypatch):
    shutil.copytree(V1 / "default-prompts", ".", dirs_exist_ok=True)
    monkeypatch.setenv("http_proxy", host.url)  # the keys hold the host's address of that day
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert (cli("run", "tweets.csv", "--detector", "given").status, host.calls) == (0, [])
    for new, old in zip(results(), results("."), strict=True):
        assert {name: new[name] for name in old} == old


def test_a_version_1_detector_keeps_its_keys_and_its_probabilities():
    assert Detector(V1).id == "d5448c9fcedd9983753c65a6824f57a1"
    expected = json.loads((V1 / "trained/detections.json").read_text())
    rows = judgeflow.classify(
        [e["text"] for e in expected], detector=V1 / "trained/models/detector"
    )
    for row, old in zip(rows, expected, strict=True):
        assert row.label == old["label"]
        assert dict(row.probabilities) == pytest.approx(old["probabilities"], abs=0.03)


def test_a_version_1_adapter_writes_what_it_wrote(cli):
    shutil.copytree(V1 / "trained", ".", dirs_exist_ok=True)
    cli("run", enthymemes(2), "--detector", "given", "-c", ROOT / "examples/argmine.toml")
    assert [row["proposition"] for row in results()] == ["People should follow the new rule."] * 2
