"""The paths through a model on this machine."""

import json
import random
import sys
import time
from pathlib import Path

import numpy as np
from timing import HERE, JUDGEFLOW, peer, timed, tweet_file

from judgeflow.config import Config
from judgeflow.detect.detector import Detector
from judgeflow.detect.fusion import fuse
from judgeflow.detect.normalise import normalise
from judgeflow.local.weights import BUNDLED, find_weights
from judgeflow.posts.collection import Posts
from judgeflow.posts.read import read_training
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.records import LABELS, Annotation, Argument, Probabilities
from judgeflow.store.files import write_stored
from judgeflow.store.runs import read_results
from judgeflow.training.recipe import Member, Training

sys.path.append(str(HERE.parent / "scripts"))
import model_labels

ENCODER = "FacebookAI/roberta-base"
# Makes judgeflow see a processor without bf16.
WITHOUT_BF16 = (
    "import torch, judgeflow.cli; torch.cpu.get_capabilities = dict; judgeflow.cli.main()"
)


def stock(job: str, model: object, data: object, work: Path) -> tuple:
    (work / "input.json").write_text(json.dumps(data))
    timing = timed([*peer("transformers"), job, str(model), "input.json"], work)
    return timing, json.loads((work / "peer.json").read_text())


def detect(tweets: Path, detector: Path, work: Path) -> None:
    """`detect` with one fine-tuned member, whole process"""
    manifest = Detector(detector).manifest
    member = manifest.members[0]
    one = work / "one-member"
    one.mkdir()
    (one / member.folder).symlink_to(detector / member.folder)
    write_stored(one / "detector.json", manifest.model_copy(update={"members": [member]}))
    rows = list(Posts([tweets]))

    def ours(name: str, start: list, file: Path) -> np.ndarray:
        timing = timed([*start, "detect", file, "--detector", one, "-o", "out"], work / name)
        print(f"  {name}: {timing}")
        found = {row.id: row.probabilities.as_tuple() for row in read_results(work / name / "out")}
        return np.array([found[row.id] for row in rows])

    fast = ours("judgeflow", JUDGEFLOW, tweets)
    mixed = [{"id": row.id, "text": row.text} for row in random.Random(0).sample(rows, len(rows))]
    moved = ours("judgeflow, shuffled", JUDGEFLOW, model_labels.write(work / "mixed.csv", mixed))
    ours("judgeflow without bf16", [sys.executable, "-c", WITHOUT_BF16], tweets)
    texts = [normalise(row.text, member.lowercase) for row in rows]
    timing, votes = stock("detect", one / member.folder, texts, work)
    print(f"  transformers.pipeline: {timing}")
    stock("onnx", one / member.folder, texts, work)
    print(f"  ONNX Runtime, fp32, sorted: {stock('onnx', one / member.folder, texts, work)[0]}")

    exact = fuse([np.array(votes)], manifest.calibration)
    labels = [
        [Probabilities.of(*p).label(manifest.threshold) for p in each] for each in (fast, exact)
    ]
    print(f"  labels the same as fp32: {np.mean(np.equal(*labels)):.2%}")
    print(f"  largest move with other neighbours: {np.abs(fast - moved).max():.6f}")


def train(tweets: Path, detector: Path, work: Path) -> None:
    """Two epochs of roberta-base on 800 tweets, batch 8, accumulation 4, at Trainer's settings"""
    from judgeflow.evaluate.labels import score_labels
    from judgeflow.training.learner import Learner

    parts = model_labels.task_sized(tweets)
    rows, dev = (
        read_training(model_labels.write(work / "rows.csv", part))
        for part in (parts["train"][:800], parts["report"][:500])
    )

    def report(name: str, seconds: float, probabilities: list) -> None:
        shares = [Probabilities.of(*row) for row in probabilities]
        # Neither model is calibrated, so each flags the same share of tweets as it was taught.
        quiet = np.mean([row.label == "none" for row in rows])
        threshold = np.quantile([each.enthymeme for each in shares], quiet)
        predicted = [Annotation("", "", each.label(threshold), each) for each in shares]
        scores = score_labels(predicted, dev)["binary"]
        low, high = scores["macro_f1_interval"]
        print(
            f"  {name}: {2 * len(rows) / seconds:.1f} tweets a second; dev AUC {scores['auc']:.3f},"
            f" binary macro-F1 {scores['macro_f1']:.3f} ({low:.3f} to {high:.3f})"
        )

    plain = {"sampler_exponent": 0, "label_smoothing": 0, "reinit_layers": 0, "weight_decay": 0}
    settings = Training(
        epochs=2, learning_rate=5e-5, schedule="linear", warmup=0, layer_decay=1, **plain
    )
    learner = Learner(Member(name="member", encoder=ENCODER), settings, rows)
    started = time.perf_counter()
    for _ in range(settings.epochs):
        list(learner.epoch(learner.order()))
    report("judgeflow", time.perf_counter() - started, learner.predict(dev).tolist())
    pairs = [[(normalise(r.text), LABELS.index(r.label)) for r in part] for part in (rows, dev)]
    _, result = stock("train", ENCODER, {"train": pairs[0], "dev": pairs[1], "epochs": 2}, work)
    report("transformers.Trainer", result["seconds"], result["dev"])


def generate(tweets: Path, detector: Path, work: Path) -> None:
    """Eight candidates for each of 10 enthymemes, whole process; judgeflow also judges them"""
    rows = model_labels.enthymemes(model_labels.labelled(tweets))[:10]
    file = model_labels.write(work / "tweets.csv", rows)
    timing = timed([*JUDGEFLOW, "run", file, "--detector", "given", "--offline", "-o", "out"], work)
    valid = sum(bool(row.proposition) for row in read_results(work / "out"))
    print(f"  judgeflow: {timing}, {valid} rows with a proposition")
    prompts = Prompts(Config(), find_weights(str(BUNDLED)).prompts)
    requests = [
        (prompts.generate(Argument(row["tweet_text"], row["label"], scheme)).messages, temperature)
        for row in rows
        for scheme, temperature in ((row["scheme"], 0.7), (None, 0.3))
    ]
    print(f"  transformers.pipeline: {stock('generate', BUNDLED, requests, work)[0]}")


def starter(tweets: Path, detector: Path, work: Path) -> None:
    """`detect` on 1,000 tweets with the starter, and the README's first run"""
    file = tweet_file(work / "tweets.csv", [row.text for row in Posts([tweets])], 1000)
    example = HERE.parent / "examples" / "tweets.csv"
    for name, start in (("bf16", JUDGEFLOW), ("no bf16", [sys.executable, "-c", WITHOUT_BF16])):
        print(f"  {name}, detect: {timed([*start, 'detect', file], work / name)}")
        print(f"  {name}, first run: {timed([*start, 'run', example], work / name)}")


def detect_scale(tweets: Path, detector: Path, work: Path) -> None:
    """`detect` on 10,000 and on 100,000 tweets, with a one-layer probe so that it is soon done"""
    labels = model_labels.write(work / "labels.csv", model_labels.labelled(tweets)[::10])
    recipe = 'dev_share = 0\n[[members]]\nname = "p"\nprobe_layers = [1]\nencoder = "{}"'
    (work / "recipe.toml").write_text(recipe.format("sentence-transformers/all-MiniLM-L6-v2"))
    timed([*JUDGEFLOW, "train", labels, "--recipe", "recipe.toml"], work)
    texts = [row.text for row in Posts([tweets])]
    for count in (10_000, 100_000):
        command = [*JUDGEFLOW, "detect", tweet_file(work / "tweets.csv", texts, count)]
        timing = timed([*command, "--detector", work / "models/detector"], work / str(count))
        print(f"  {count:,}: {timing}")
