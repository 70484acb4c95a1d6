import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import judgeflow
from judgeflow.detect.detector import Detector
from judgeflow.detect.members import FineTuned, tokenize
from judgeflow.local.encoder import CLASSIFIER, Encoder
from judgeflow.posts.read import read_training
from judgeflow.progress import SILENT
from judgeflow.training import checkpoint, epochs
from judgeflow.training import detector as training
from judgeflow.training.learner import Learner
from judgeflow.training.recipe import RECIPES, Member, Training, load_recipe
from tests.helpers import annotated, enthymemes, interrupt_step, results

TEXTS = ["The LOW vaccine @bob https://t.co/x 💉", "news " * 400, "</s> because so"]


def recipe(encoder, members=("a", "b")):
    tables = "".join(
        f'[[members]]\nname = "{name}"\nencoder = "{encoder}"\nseed = {seed}\n'
        for seed, name in enumerate(members, 40)
    )
    settings = "[training]\nlearning_rate = 0.002\nepochs = 10\npatience = 10\naccumulation = 1\n"
    Path("mine.toml").write_text(settings + tables)
    return "--recipe=mine.toml"


def snapshot(folder="models/detector"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_bertweets_ids_and_probabilities_survive_the_reload(bertweet):
    rows = read_training(Path(annotated()))
    dev = rows[:9] + [type(rows[0])("x", text, "none") for text in TEXTS]
    member, settings = (
        Member(name="a", encoder=str(bertweet), lowercase=True),
        Training(epochs=2, learning_rate=0.005),
    )
    before = epochs.fine_tune(member, settings, rows, dev, Path("saved"), SILENT)

    original, reloaded = Encoder(bertweet), Encoder("saved", CLASSIFIER)
    ids = tokenize(reloaded, TEXTS, member)
    assert type(reloaded.tokenizer).__name__ == "BertweetTokenizer"
    assert ids == tokenize(original, TEXTS, member)
    assert reloaded.tokenizer.convert_ids_to_tokens(ids[0][1:4]) == ["the", "low", "vaccine"]
    assert len(ids[1]) == 128
    after = FineTuned(reloaded, member).predict([row.text for row in dev])
    np.testing.assert_allclose(after, before, atol=0.01)


def test_a_trained_detector_is_self_contained_and_run_uses_it(cli, bertweet):
    shutil.copytree(bertweet, "backbone")
    done = cli("train", annotated(150), recipe("backbone"))
    assert done.status == 0
    assert "Early stopping saw the same rows" in done.err
    shutil.rmtree("backbone")
    assert not [path for path in snapshot() if path.suffix in (".bin", ".pt", ".pkl")]
    assert "labelled.csv: 50 none" in Path("models/detector/README.md").read_text()

    assert "models/detector" in cli("detect", "labelled.csv").err
    rows = results("runs/labelled")
    assert "proposition" not in rows[0]
    assert all(sum(row["probabilities"].values()) == pytest.approx(1, abs=1e-5) for row in rows)
    scores = judgeflow.score("runs/labelled", "labelled.csv")
    assert scores["binary"]["macro_f1"] > 0.9


@pytest.mark.parametrize("name", sorted(path.stem for path in RECIPES.iterdir()))
def test_every_recipe_trains(cli, bertweet, name):
    done = cli("train", annotated(45), "--recipe", name, "--encoder", bertweet, "--epochs", "1")
    assert done.status == 0, done.err
    manifest = Detector().manifest
    as_published = name.startswith("argmine")
    assert (manifest.threshold is None) == as_published
    assert (manifest.calibration.enthymeme == (1, 0)) == as_published
    assert name == "open" or len(manifest.members) == len(load_recipe(name).members)
    assert len(judgeflow.classify(TEXTS)) == 3


def test_an_interruption_keeps_finished_members_and_the_old_detector(cli, bertweet, monkeypatch):
    cli("train", annotated(), recipe(bertweet, ["old"]))
    before, trained = snapshot(), []

    def fine_tune(member, *arguments):
        trained.append(member.name)
        if trained == ["a", "b"]:
            raise KeyboardInterrupt
        return epochs.fine_tune(member, *arguments)

    monkeypatch.setattr(training, "fine_tune", fine_tune)
    assert cli("train", "labelled.csv", recipe(bertweet)).status == 130
    assert snapshot() == before
    assert cli("train", "labelled.csv", recipe(bertweet)).status == 0
    assert trained == ["a", "b", "b"]
    assert sorted(path.name[:2] for path in Path("models").glob("*/*")) == ["RE", "a-", "b-", "de"]


def test_a_collapsed_or_non_finite_member_is_left_out_with_its_cause(cli, bertweet, monkeypatch):
    losses, predict = Learner._losses, Learner.predict

    def bad_losses(self, rows):
        return [loss * (np.nan if self.member.name == "nan" else 1) for loss in losses(self, rows)]

    def bad_predict(self, rows):
        return (
            np.tile([0.9, 0.05, 0.05], (len(rows), 1))
            if self.member.name == "flat"
            else predict(self, rows)
        )

    monkeypatch.setattr(Learner, "_losses", bad_losses)
    monkeypatch.setattr(Learner, "predict", bad_predict)
    done = cli("train", annotated(), recipe(bertweet, ["nan", "flat", "good"]))
    assert "nan is left out: its gradient was non-finite" in done.err
    assert "flat is left out: it collapsed" in done.err
    assert [member.name for member in Detector().manifest.members] == ["good"]
    before = snapshot()
    assert cli("train", "labelled.csv", recipe(bertweet, ["nan"])).status == 2
    assert snapshot() == before


def test_the_anti_collapse_recipe_reaches_the_model(bertweet):
    rows = read_training(Path(annotated()))
    learner = Learner(Member(name="a", encoder=str(bertweet)), Training(), rows)
    original = Encoder(bertweet, dtype=learner.model.dtype).model
    kept = [
        new.output.dense.weight.equal(old.output.dense.weight)
        for new, old in zip(
            learner.model.roberta.encoder.layer, original.encoder.layer, strict=True
        )
    ]
    assert kept == [True, False, False]
    rates = sorted({group["initial_lr"] for group in learner.stepper.optimizer.param_groups})
    assert rates == pytest.approx([2e-5 * 0.9**depth for depth in (3, 2, 1, 0)])


def test_refusals_say_what_is_needed(cli, bertweet):
    assert "at least 30 different tweets" in cli("train", annotated(9)).err
    assert "0 none" in cli("train", enthymemes(50)).err
    assert "run2" in cli("train", annotated(), "--recipe", "run3").err
    assert "already holds" in cli("train", "labelled.csv", "--encoder", bertweet, "-o", ".").err
    Path("new").mkdir()
    Path("new/detector.json").write_text(json.dumps({"format": 2}))
    assert "newer judgeflow" in cli("detect", "labelled.csv", "--detector", "new").err


def test_an_interrupted_member_resumes_mid_epoch_and_ends_the_same(cli, bertweet, monkeypatch):
    command = ["train", annotated(), recipe(bertweet, ["a"]), "--epochs", "2"]
    steps = interrupt_step(monkeypatch, at=None)
    cli(*command, "-o", "whole")
    total = len(steps)
    monkeypatch.setattr(checkpoint, "EVERY", 0)
    steps = interrupt_step(monkeypatch, at=total - 3)
    assert cli(*command).status == 130
    assert "resumes in epoch 2" in cli(*command).err
    assert len(steps) == total + 1
    assert Detector().id == Detector("whole").id


def test_lower_casing_follows_the_recipe_and_the_hub_but_no_folders_name():
    def lowercased(encoder=None):
        return [member.lowercase for member in load_recipe("run1", encoder).members]

    for folder in ("copy", "copy-uncased"):
        Path(folder).mkdir()
        assert lowercased(folder) == lowercased() == [True, False, True]
        assert not Member(name="a", encoder=folder).lowercase
    assert lowercased("FacebookAI/roberta-base") == [False] * 3


def test_bertweet_gets_its_own_word_splitting_and_argmine_no_normalising(bertweet, monkeypatch):
    encoder = Encoder(bertweet)
    monkeypatch.setattr(encoder, "tokenize", lambda texts: texts)
    text = "I don't go,@bob! 🇬🇧👨‍👩‍👧 https://t.co/x"
    assert tokenize(encoder, [text], load_recipe("run1").members[1]) == [
        "I do n't go , @USER ! :United_Kingdom: :family_man_woman_girl: HTTPURL"
    ]
    for name in ("argmine-hard", "argmine-soft"):
        assert tokenize(encoder, [text], load_recipe(name).members[0]) == [text]
