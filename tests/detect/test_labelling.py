import os
import signal
import threading
import time
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from judgeflow.detect import labelling
from judgeflow.detect.detector import Detector
from tests.helpers import annotated, enthymemes, results


@pytest.fixture
def detector(cli, bertweet):
    assert cli("train", annotated(), "--recipe", "probe", "--encoder", bertweet).status == 0


def test_an_interrupted_detection_resumes(cli, detector, monkeypatch):
    predict, seen = Detector.predict, []

    def flaky(self, texts):
        seen.extend(texts)
        if len(seen) == 30:
            raise OSError(28, "No space left on device")
        return predict(self, texts)

    monkeypatch.setattr(labelling, "CHUNK", 10)
    monkeypatch.setattr(Detector, "predict", flaky)
    assert cli("detect", enthymemes(100)).status == 1
    assert cli("detect", "tweets.csv").status == 0
    assert len(results()) == 100
    assert len(seen) <= 120


def test_a_cluster_that_loses_a_worker_gives_the_same_rows(cli, detector, monkeypatch):
    monkeypatch.setattr(labelling, "CHUNK", 20)
    cli("detect", enthymemes(2000), "-o", "alone")
    cli("cache", "clear", "--yes")
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
    }
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        victim = min(client.run(os.getpid).values())
        journal, killed_at = Path("runs/tweets/in-progress.jsonl"), []

        def kill_midway():
            for _ in range(20_000):
                if journal.exists() and (rows := journal.read_text().count("\n")) > 100:
                    os.kill(victim, signal.SIGKILL)
                    return killed_at.append(rows)
                time.sleep(0.005)
            return None

        threading.Thread(target=kill_midway, daemon=True).start()
        assert cli("detect", "tweets.csv", "--dask", cluster.scheduler_address).status == 0
    assert 100 < killed_at[0] < 2000
    for there, here in zip(results(), results("alone"), strict=True):
        assert (there["id"], there["label"]) == (here["id"], here["label"])
        assert there["probabilities"] == pytest.approx(here["probabilities"], abs=0.01)
