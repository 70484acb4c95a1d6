"""What each released format wrote must keep opening. Never regenerate these files."""

import json
import shutil
from pathlib import Path

import diskcache

from judgeflow.cache import TextOnly
from judgeflow.detect.detector import Detector
from judgeflow.llm.weights import Manifest
from tests.helpers import results

V1 = Path(__file__).parent / "stored" / "v1"


def test_a_version_1_config_cache_and_run(cli):
    shutil.copytree(V1, ".", dirs_exist_ok=True)
    with diskcache.Cache("cache", disk=TextOnly) as cache:
        for key, value in json.loads(Path("cache.json").read_text()).items():
            cache[key] = json.dumps(value)
    assert "0 requests" in cli("run", "tweets.csv", "--detector", "given", "--dry-run").out
    shown = json.loads(cli("show", "1", "--run", "run", "--json", "--prompts").out)
    assert len(shown.pop("prompts")) == 2
    assert shown == results("run")[0]


def test_version_1_models():
    detector = Detector(V1)
    assert (detector.manifest.threshold, detector.id) == (0.42, "d5448c9fcedd9983753c65a6824f57a1")
    assert Manifest.model_validate_json('{"format": 1, "four_bit": true}').four_bit
