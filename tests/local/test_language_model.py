import random
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from judgeflow.llm.local import LocalProvider
from judgeflow.llm.protocol import Request, Sample
from judgeflow.local import batches, hub, sampling
from judgeflow.local.language_model import LanguageModel
from judgeflow.local.sampling import answer
from judgeflow.local.tree import FAMILIES, is_exact_for
from judgeflow.local.weights import Weights
from judgeflow.local.widening import widen
from tests import tiny
from tests.helpers import enthymemes, results, write_csv

tokens = st.lists(st.integers(2, 4), min_size=1, max_size=6)
INEXACT = {
    "gemma3_text": {"sliding_window": 4, "head_dim": 16},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "mistral": {"sliding_window": 4},
}


@pytest.fixture(scope="module")
def model(llama):
    return LanguageModel(Weights(str(llama)), torch.float32)


@pytest.fixture(
    scope="module",
    params=[*((name, {"sliding_window": None}) for name in sorted(FAMILIES)), *INEXACT.items()],
    ids=str,
)
def family(request, llama):
    loaded = LanguageModel(Weights(str(llama)), torch.float32)
    loaded.model = tiny.causal(request.param[0], loaded.model.config.vocab_size, **request.param[1])
    assert is_exact_for(loaded.model.config) == (request.param not in INEXACT.items())
    return loaded


@settings(max_examples=8)
@given(st.lists(st.tuples(tokens, tokens), min_size=1, max_size=5))
def test_the_loss_is_on_the_answer_alone_and_as_if_each_were_alone(family, pairs):
    losses = batches.answer_losses(family.model, pairs).split([len(each) for _, each in pairs])
    for (prompt, reply), ours in zip(pairs, losses, strict=True):
        labels = torch.tensor([[-100] * len(prompt) + reply])
        theirs = family.model(torch.tensor([prompt + reply]), labels=labels).loss
        assert ours.mean().item() == pytest.approx(theirs.item(), abs=1e-3)


def test_batched_greedy_text_is_what_transformers_generates(family):
    asks = (("One", 9), ("One two and three", 3), ("Three", 8))
    requests = [Request("Be brief.", user, 0.0, limit, schema={}) for user, limit in asks]
    for request, ours in zip(requests, answer(family, [(r, 0) for r in requests]), strict=True):
        prompt = torch.tensor([family.prompt_tokens(request.messages)])
        output = family.model.generate(
            prompt, attention_mask=prompt >= 0, max_new_tokens=request.max_tokens, do_sample=False
        )
        theirs = family.tokenizer.decode(output[0, prompt.shape[1] :], skip_special_tokens=True)
        assert ours.text == theirs.strip()


def test_a_sample_depends_on_its_index_and_not_on_its_neighbours(model):
    request, other = (Request("Be brief.", user, 1.0, 8) for user in ("One", "Two"))
    together = answer(model, [(request, 0), (request, 1), (request, 2), (other, 0)])
    assert len({each.text for each in together}) == 4
    assert answer(model, [(request, 2)])[0].text == together[2].text


@pytest.mark.parametrize(("temperature", "share"), [(1.0, 0.75), (0.5, 0.9), (0.0, 1.0)])
def test_the_temperature_sharpens_the_odds(temperature, share):
    logits = torch.tensor([3.0, 1.0] + [0.0] * 98).log().expand(4000, -1)
    request, rng = Request("", "", temperature, 8), random.Random(0)
    drawn = sampling._draw(logits, [sampling.Draft(request, rng)] * 4000)
    assert drawn.count(0) / 4000 == pytest.approx(share, abs=0.02)


def test_choices_are_kept_to_and_come_with_their_probabilities(model):
    choices = ("rule", "rule_of_law", "sign")
    (picked,) = answer(model, [(Request("", "Pick.", 0.0, 8, choices=choices), 0)])
    assert picked.text in choices
    assert sum(picked.probabilities.values()) == pytest.approx(1, abs=1e-3)


def test_only_one_posts_requests_share_a_batch_and_a_huge_one_spoils_no_other(
    run, llama, monkeypatch
):
    seen, real = [], LocalProvider._answer

    def spy(self, jobs):
        seen.append([request.user.rpartition("<tweet>")[2] for request, _ in jobs])
        return real(self, jobs)

    monkeypatch.setattr(LocalProvider, "_answer", spy)
    texts = ["One.", "💉" * 3000, "Three."]
    write_csv("tweets.csv", [{"text": t, "label": "premise", "scheme": "sign"} for t in texts])
    run(generator=[f"local:{llama}", "lab:backup"])
    assert {(len(batch), len(set(batch))) for batch in seen} == {(2, 1)}
    assert ["too long for" in str(row["fallbacks"]) for row in results()] == [False, True, False]


def test_thinking_is_switched_off_and_never_part_of_an_answer(model, monkeypatch):
    switch = "{{ 'calm' if enable_thinking is false else 'deep' }} {{ strftime_now('%Y') }} <think>"
    monkeypatch.setattr(model.tokenizer, "chat_template", switch)
    prompt = model.tokenizer.decode(model.prompt_tokens([{"role": "user", "content": "Hi"}]))
    assert prompt == "calm 2027 <think>\n</think>\n\n"

    def finished(text):
        draft = sampling.Draft(Request("", "", 0, 999), None, model.tokenizer.encode(text))
        return sampling._finished(model, draft)

    assert finished("<think>\nThey blame the board.") is None
    assert finished("<think>Blame.</think>\nBoards should act sooner.").text.startswith("Boards")


@pytest.mark.parametrize("fits", [2, 0])
def test_out_of_memory_halves_the_batch_and_then_falls_back(run, llama, monkeypatch, fits):
    sizes, start = [], batches.start

    def cramped(model, prompts):
        sizes.append(len(prompts))
        if len(prompts) > fits:
            raise RuntimeError("DefaultCPUAllocator: can't allocate memory")
        return start(model, prompts)

    monkeypatch.setattr(batches, "start", cramped)
    enthymemes(1, scheme="sign")
    assert run(generator=[f"local:{llama}", "lab:backup"]).status == 0
    assert sizes[:3] == [8, 4, 2]
    assert ("out of memory" in str(results()[0]["fallbacks"])) == (not fits)


def test_widened_weights_give_the_numbers_of_fp32_in_half_the_room(monkeypatch):
    monkeypatch.setattr("judgeflow.local.widening.SLICE", 1000)
    narrow, wide = (tiny.causal("llama", 100).bfloat16() for _ in range(2))
    widen(narrow)
    ids = torch.tensor([[3, 1, 4, 1, 5]])
    torch.testing.assert_close(narrow(ids).logits, wide.float()(ids).logits, atol=1e-4, rtol=0)
    assert narrow.lm_head.weight.dtype == torch.bfloat16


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


def test_a_gpu_without_bf16_gets_fp16(monkeypatch):
    monkeypatch.setattr(hub, "device", lambda: torch.device("cuda"))
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: False)
    assert hub.precision() == torch.float16


def test_a_gpu_that_cannot_run_this_torch_is_passed_over(monkeypatch):
    def ones(*size, device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", ones)
    assert hub.device.__wrapped__().type != "cuda"


def test_bitsandbytes_is_imported_out_of_reach_of_the_hubs_code():
    Path("kernels.py").write_text("")
    Path("bitsandbytes.py").write_text("try:\n import kernels\nexcept ImportError:\n print('safe')")
    script = (
        "import sys; cwd = sys.path.pop(0); from judgeflow.local import hub;"
        " sys.path.insert(0, cwd); sys.modules.pop('kernels', None);"
        " hub.import_bitsandbytes(); import kernels"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "safe\n")
