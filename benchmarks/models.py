"""The paths through a model on this machine."""

import json
import random
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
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
from judgeflow.reconstruct.local_judge import EMBEDDER, NLI
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.records import LABELS, Annotation, Argument, Probabilities
from judgeflow.store.runs import read_results
from judgeflow.training.recipe import Member, Training

sys.path.append(str(HERE.parent / "scripts"))
import model_labels

ENCODER = "FacebookAI/roberta-base"
# Makes judgeflow see a processor without bf16.
HIDE_BF16 = "import torch; torch.cpu.get_capabilities = dict"
WITHOUT_BF16 = [sys.executable, "-c", f"{HIDE_BF16}; import judgeflow.cli; judgeflow.cli.main()"]


@cache
def starts() -> dict[str, list]:
    """The ways in which this processor can run judgeflow. Asking here would load torch."""
    ask = "from judgeflow.local import hub; print(hub.describe_device())"
    if b"bfloat16" in subprocess.check_output([sys.executable, "-c", ask]):
        return {"with bf16": JUDGEFLOW, "without bf16": WITHOUT_BF16}
    return {"without bf16": JUDGEFLOW}


def peer_precisions() -> list[str]:
    """Emulated, bf16 is no alternative."""
    return ["float32", "bfloat16"][: len(starts())]


def stock(job: str, model: object, data: object, work: Path) -> tuple:
    (work / "input.json").write_text(json.dumps(data))
    timing = timed([*peer("transformers"), job, str(model), "input.json"], work)
    return timing, json.loads((work / "peer.json").read_text())


def detect(tweets: Path, work: Path) -> None:
    """`detect` with one fine-tuned roberta-base, whole process"""
    labels = model_labels.write(work / "labels.csv", model_labels.task_sized(tweets)["train"][:800])
    (work / "one.toml").write_text(f'[[members]]\nname = "m"\nencoder = "{ENCODER}"')
    timed([*JUDGEFLOW, "train", labels, "--recipe", "one.toml", "--epochs", "2"], work)
    detector, rows = work / "models/detector", list(Posts([tweets]))
    manifest = Detector(detector).manifest
    (member,) = manifest.members
    texts = [normalise(row.text, member.lowercase) for row in rows]
    stock("onnx", detector / member.folder, texts, work)
    timing, votes = stock("onnx", detector / member.folder, texts, work)
    print(f"  ONNX Runtime, fp32, sorted: {timing}")
    exact = [Probabilities.of(*p) for p in fuse([np.array(votes)], manifest.calibration)]
    some = [{"id": row.id, "text": row.text} for row in random.Random(0).sample(rows, 300)]

    for name, start in starts().items():
        options = ["--detector", detector, "-o", "out"]
        timing = timed([*start, "detect", tweets, *options], work / name)
        found = {row.id: row for row in read_results(work / name / "out")}
        pairs = zip(found.values(), exact, strict=True)
        same = np.mean([row.label == p.label(manifest.threshold) for row, p in pairs])
        timed(
            [*start, "detect", model_labels.write(work / "some.csv", some), *options],
            work / f"{name}-2",
        )
        moved = max(
            abs(row.probabilities.none - found[row.id].probabilities.none)
            for row in read_results(work / f"{name}-2" / "out")
        )
        print(f"  {name}: {timing}; {same:.2%} of labels as in fp32; neighbours move {moved:.6f}")


def sentences(tweets: Path, work: Path) -> None:
    """Embedding 1,000 tweets, and entailment for 200 pairs; without loading"""
    import torch
    from sentence_transformers import CrossEncoder, SentenceTransformer

    from judgeflow.local.sentences import Embedder, Entailment

    rows = model_labels.enthymemes(model_labels.labelled(tweets))
    texts = [row["tweet_text"] for row in rows[:1000]]
    pairs = [(row["tweet_text"], row["proposition"]) for row in rows[:200]]

    def measure(name: str, embed: Callable, relate: Callable) -> tuple:
        times = [time.perf_counter()]
        vectors, _ = embed(texts), times.append(time.perf_counter())
        labels, _ = np.argmax(relate(pairs), axis=1), times.append(time.perf_counter())
        print("  {}: embedding {:.1f} s, entailment {:.1f} s".format(name, *np.diff(times)))
        return vectors, labels

    def theirs(dtype: str) -> tuple:
        options = {"model_kwargs": {"dtype": dtype, "use_kernels": False}}
        models = SentenceTransformer(EMBEDDER[0], **options), CrossEncoder(NLI[0], **options)
        return measure(f"sentence-transformers, {dtype}", models[0].encode, models[1].predict)

    exact, *_ = map(theirs, peer_precisions())
    for name in starts():
        relations = Entailment(*NLI).relations
        vectors, labels = measure(
            name, Embedder(*EMBEDDER).embed, lambda p, f=relations: [[*r.values()] for r in f(p)]
        )
        cosine = (vectors * exact[0]).sum(axis=1).mean()
        print(f"    cosine with fp32 {cosine:.4f}; same relation {np.mean(labels == exact[1]):.1%}")
        torch.cpu.get_capabilities = dict


def train(tweets: Path, work: Path) -> None:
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


def generate(tweets: Path, work: Path) -> None:
    """Eight candidates for each of 5 enthymemes, whole process"""
    rows = model_labels.enthymemes(model_labels.labelled(tweets))[:5]
    command = ["run", model_labels.write(work / "tweets.csv", rows), "--detector", "given"]
    for name, start in starts().items():
        timing = timed([*start, *command, "--offline", "--judge", "none", "-o", "out"], work / name)
        valid = sum(bool(row.proposition) for row in read_results(work / name / "out"))
        print(f"  {name}: {timing}, {valid} rows with a proposition")
    prompts = Prompts(Config(), find_weights(str(BUNDLED)).prompts)
    requests = [
        (prompts.generate(Argument(row["tweet_text"], row["label"], scheme)).messages, temperature)
        for row in rows
        for scheme, temperature in ((row["scheme"], 0.7), (None, 0.3))
    ]
    for dtype in peer_precisions():
        timing, _ = stock("generate", BUNDLED, {"dtype": dtype, "requests": requests}, work)
        print(f"  transformers.pipeline, {dtype}: {timing}")


def starter(tweets: Path, work: Path) -> None:
    """`detect` on 1,000 tweets with the starter, and the README's first run"""
    file = tweet_file(work / "tweets.csv", [row.text for row in Posts([tweets])], 1000)
    example = HERE.parent / "examples" / "tweets.csv"
    for name, start in starts().items():
        print(f"  {name}, detect: {timed([*start, 'detect', file], work / name)}")
        print(f"  {name}, first run: {timed([*start, 'run', example], work / name)}")
