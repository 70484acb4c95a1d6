import threading

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from judgeflow.llm.local import LocalProvider
from judgeflow.llm.protocol import Request, Sample
from judgeflow.llm.weights import Weights
from judgeflow.local import hub
from judgeflow.local.language_model import LanguageModel
from judgeflow.local.tree import log_likelihoods
from tests.helpers import enthymemes, results

tokens = st.lists(st.integers(2, 4), min_size=1, max_size=6)


@pytest.fixture(scope="module")
def model(llama):
    loaded = LanguageModel.for_inference(Weights(str(llama)))
    loaded.model.float()
    return loaded


@settings(max_examples=25)
@given(st.lists(st.tuples(tokens, tokens), min_size=1, max_size=5))
def test_a_tree_gives_each_sequence_the_likelihood_that_it_has_alone(model, pairs):
    for (prompt, answer), shared in zip(pairs, log_likelihoods(model.model, pairs), strict=True):
        alone = model.model(torch.tensor([prompt + answer])).logits[0].log_softmax(-1)
        expected = [alone[len(prompt) - 1 + i, token].item() for i, token in enumerate(answer)]
        assert shared.tolist() == pytest.approx(expected, abs=1e-3)


def test_batched_greedy_text_is_what_transformers_generates(model):
    requests = [
        Request("Be brief.", user, 0.0, 8, schema={}) for user in ("One", "One two", "Three")
    ]
    for request, (sample,) in zip(
        requests, model.answer([(r, [0]) for r in requests]), strict=True
    ):
        prompt = torch.tensor([model.prompt_tokens(request)])
        output = model.model.generate(prompt, max_new_tokens=8, do_sample=False)[
            0, prompt.shape[1] :
        ]
        assert sample.text == model.tokenizer.decode(output, skip_special_tokens=True).strip()


def test_a_sample_depends_on_its_index_and_not_on_its_neighbours(model):
    request, other = (Request("Be brief.", user, 1.0, 8) for user in ("One", "Two"))
    (together, _) = model.answer([(request, [0, 1, 2]), (other, [0])])
    assert len(set(together)) == 3
    assert model.answer([(request, [2])]) == [together[2:]]


def test_choices_are_kept_to_and_a_huge_prompt_spoils_no_other(model):
    choices = ("rule", "rule_of_law", "sign")
    huge, fine = (Request("", user, 0.0, 8, choices=choices) for user in ("💉" * 3000, "Pick."))
    none, (picked,) = model.answer([(huge, [0]), (fine, [0])])
    assert none == []
    assert picked.text in choices


def test_local_generation_does_not_hold_up_hosted_requests(run, lab, llama, monkeypatch):
    judged = threading.Event()

    def script(call):
        if len(lab.of("judge")) == 5:
            judged.set()
        return "number 1 " in call.tweet and call.reply([None] * call.n, "content_filter")

    def busy(self, jobs):
        assert judged.wait(20)
        return [[Sample("Local models take their own sweet time.")] * len(each) for _, each in jobs]

    lab.script = script
    monkeypatch.setattr(LocalProvider, "_answer", busy)
    enthymemes(6)
    run(generator=["lab:writer", f"local:{llama}"])
    assert [row["status"] for row in results()] == ["fallback"] + ["ok"] * 5


def test_a_gated_model_gets_the_next_step():
    error = hub.unavailable("some/model", OSError("You are trying to access a gated repo."))
    assert "hf auth login" in str(error)


def test_no_bf16_where_the_processor_lacks_it(monkeypatch):
    monkeypatch.setattr(hub, "device", lambda: torch.device("cpu"))
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True})
    assert hub.precision() == torch.float32
