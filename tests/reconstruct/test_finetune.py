import json
import shutil
from pathlib import Path

import pytest
from safetensors.torch import load_file

from judgeflow.config import Config
from judgeflow.llm.weights import PEFT_WEIGHTS, find_weights
from judgeflow.reconstruct.lessons import hold_out, lessons
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.records import Annotation, Reference
from tests.helpers import ROOT, annotated, enthymemes, results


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
    assert all(row["scheme"] and row["proposition"] for row in results("eight"))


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
    taught = [lesson for epoch in range(3) for lesson in lessons([row], prompts, epoch)]
    assert taught == [
        (prompts.generate("A tweet.", "premise", None), "It is so."),
        (prompts.generate("A tweet.", "premise", "sign"), "It is so."),
        (prompts.choose_scheme("A tweet."), "sign"),
        (prompts.generate("A tweet.", None, None), "It is so."),
    ]


def test_a_tweets_reconstructions_share_their_prompt():
    references = tuple(Reference(f"Reason {i}.", "premise") for i in range(3))
    row = Annotation("1", "A tweet.", "implicit_premise", references=references)
    prompts = Prompts(Config())
    for epoch in range(3):
        first, *others = (request for request, _ in lessons([row], prompts, epoch))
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
