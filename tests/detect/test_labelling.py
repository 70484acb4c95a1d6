import os
import signal
import threading
import time
from pathlib import Path

import pytest
import torch
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster

from judgeflow.detect import labelling
from judgeflow.detect.cluster import predict_on_worker
from judgeflow.detect.detector import Detector
from judgeflow.posts.read import read_training
from tests.helpers import annotated, enthymemes, results, write_csv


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


def test_a_dask_worker_uses_every_core(detector):
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    predict_on_worker(str(Path("models/detector").resolve()), Detector().id, ["So."])
    during = torch.get_num_threads()
    torch.set_num_threads(before)
    assert during == CPU_COUNT


def test_a_corrected_label_wins_over_the_probabilities_beside_it(run, lab):
    shares = {"prob_none": 0.9, "prob_premise": 0.08, "prob_conclusion": 0.02}
    rows = [{"text": label, "label": label, **shares} for label in ("conclusion", "none")]
    write_csv("tweets.csv", rows)
    run()
    assert [tuple(row["probabilities"].values()) for row in results()] == [
        (0, 0, 1),
        (0.9, 0.08, 0.02),
    ]
    assert all("missing conclusion" in call.prompt for call in lab.of("generate"))
    taught = read_training(Path("tweets.csv"))
    assert [row.soft for row in taught] == [(0, 0, 1), (0.9, 0.08, 0.02)]


def test_another_language_is_named_in_a_doubt(cli, detector):
    texts = [
        "Cerraron el único autobús nocturno, así que no me hablen de conducir. @user",
        "政府关闭了唯一的夜班车，所以别跟我谈开车的事。",
        "They closed the only night bus #Zürich #öV https://t.co/abc",
        "lol ok 😂",
    ]
    done = cli("detect", write_csv("tweets.csv", [{"text": text} for text in texts]))
    expected = [["the post is in Spanish"], ["the post is in Chinese"], [], []]
    assert [row["doubts"] for row in results()] == expected
    assert "2 rows with doubts" in done.err


def test_an_empty_post_is_none_but_not_for_certain(cli, detector):
    cli("detect", write_csv("tweets.csv", [{"id": 1, "text": " "}]))
    (row,) = results()
    assert (row["label"], row["probabilities"]["none"]) == ("none", 0.9)
