import json
import shutil
import weakref
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from judgeflow.config import Config, load_config
from judgeflow.local import hub
from judgeflow.local.language_model import LanguageModel
from judgeflow.local.weights import PEFT_WEIGHTS, find_weights
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.records import Annotation, Argument, Reference
from judgeflow.training import checkpoint
from judgeflow.training import examples as teaching
from judgeflow.training.examples import examples, hold_out
from judgeflow.training.lora import Settings, make_optimizer
from tests.helpers import ROOT, annotated, enthymemes, interrupt_step, results


@pytest.mark.parametrize("precision", ["--no-4bit", "--4bit"])
def test_run_picks_up_what_finetune_taught(cli, llama, precision):
    options = ["--base", llama, "--learning-rate", "0.01", "--epochs", "5", precision]
    assert cli("finetune", annotated(30), *options).status == 0
    adapter = Path("models/generator")
    config = json.loads((adapter / "adapter_config.json").read_text())
    assert (config["r"], config["lora_alpha"], len(config["target_modules"])) == (16, 32, 7)
    weights = load_file(adapter / PEFT_WEIGHTS)
    assert all(tensor.any() for tensor in weights.values()), "a gradient reached every layer"

    done = cli("run", enthymemes(2), "--detector", "given", "-c", ROOT / "examples/argmine.toml")
    assert "models/generator" in done.err
    assert [row["proposition"] for row in results()] == ["People should follow the new rule."] * 2

    # The data had no schemes.
    cli("run", "tweets.csv", "--detector", "given", "--judge", "ollama:judge", "-o", "eight")
    assert all(row["proposition"] for row in results("eight"))


def test_the_adapters_content_is_part_of_the_cache_key():
    shutil.copytree(find_weights().adapter, "models/generator")
    before = find_weights().identity()
    with Path("models/generator", PEFT_WEIGHTS).open("ab") as file:
        file.write(b" ")
    assert find_weights().identity() != before


def test_three_epochs_teach_each_answer_under_each_prompt_that_run_sends():
    prompts = Prompts(Config())
    reference = Reference("it is so", "premise")
    row = Annotation("1", "A tweet.", "implicit_premise", references=(reference,), scheme="sign")
    taught = [example for epoch in range(3) for example in examples(row, prompts, epoch)]
    assert taught == [
        (prompts.generate(Argument("A tweet.", "premise", None)), "It is so."),
        (prompts.generate(Argument("A tweet.", "premise", "sign")), "It is so."),
        (prompts.choose_scheme("A tweet."), "sign"),
        (prompts.generate(Argument("A tweet.", None, None)), "It is so."),
    ]


def test_a_tweets_reconstructions_share_their_prompt():
    references = tuple(Reference(f"Reason {i}.", "premise") for i in range(3))
    row = Annotation("1", "A tweet.", "implicit_premise", references=references)
    prompts = Prompts(Config())
    for epoch in range(3):
        first, *others = (request for request, _ in examples(row, prompts, epoch))
        assert others == [first, first]


def test_the_split_is_by_tweet():
    rows = [Annotation(str(i), f"Tweet {i // 3}", "none") for i in range(60)]
    train, held = hold_out(rows, 0.25, seed=42)
    assert len(held) == 15
    assert not {row.text for row in train} & {row.text for row in held}


def test_what_is_missing_is_named(cli):
    assert "with a reconstruction" in cli("finetune", enthymemes(9)).err
    done = cli("finetune", annotated(), "--base", "./no/such/model")
    assert (done.status, Path("models").exists()) == (2, False)
    assert "no/such/model" in done.err


def test_argmines_config_teaches_the_labelled_plain_prompt_in_every_epoch():
    prompts = Prompts(load_config(ROOT / "examples/argmine.toml"))
    reference = Reference("It is so.", "conclusion")
    row = Annotation("1", "A tweet.", "implicit_conclusion", references=(reference,), scheme="sign")
    taught = [example for turn in range(6) for example in examples(row, prompts, turn)]
    assert taught == [(prompts.generate(Argument("A tweet.", "conclusion", None)), "It is so.")] * 6


def test_an_interrupted_tuning_resumes_and_ends_the_same(cli, llama, monkeypatch):
    command = ["finetune", annotated(30), "--base", llama, "--no-4bit", "--epochs", "2"]
    steps = interrupt_step(monkeypatch, at=None)
    cli(*command, "-o", "whole")
    total = len(steps)
    monkeypatch.setattr(checkpoint, "EVERY", 0)
    steps = interrupt_step(monkeypatch, at=total - 2)
    assert cli(*command).status == 130
    monkeypatch.setattr(teaching, "_choose", None)  # the schemes are kept too
    assert "Resuming" in cli(*command).err
    assert len(steps) == total + 1
    assert (
        Path("models/generator", PEFT_WEIGHTS).read_bytes()
        == Path("whole", PEFT_WEIGHTS).read_bytes()
    )


def test_the_model_that_chose_the_schemes_is_gone_before_tuning(cli, llama, monkeypatch):
    models, alive, load = [], [], LanguageModel.__init__

    def spy(self, *arguments):
        alive.append([each() is not None for each in models])
        load(self, *arguments)
        models.append(weakref.ref(self.model))

    monkeypatch.setattr(LanguageModel, "__init__", spy)
    cli("finetune", annotated(12), "--base", llama, "--no-4bit", "--epochs", "1")
    assert alive == [[], [False]]


def test_an_adapter_is_asked_with_the_prompts_that_it_learned(cli, run, lab, llama):
    Path("prompts").mkdir()
    Path("prompts/generate.j2").write_text("Mine: {{ tweet | fence }}")
    cli("finetune", annotated(12), "--base", llama, "--no-4bit", "--epochs", "1")
    shutil.rmtree("prompts")
    enthymemes(1)
    run(generator=["local"])
    assert "Mine: <tweet>" in cli("show", "1", "--prompts").out


def test_apples_gpu_gets_an_optimizer_that_it_has(monkeypatch):
    monkeypatch.setattr(hub, "device", lambda: torch.device("mps"))
    assert type(make_optimizer(torch.nn.Linear(2, 2), Settings(four_bit=True))) is torch.optim.AdamW
