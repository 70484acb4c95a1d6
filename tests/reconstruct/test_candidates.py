from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeflow.llm.local import LocalProvider
from judgeflow.llm.protocol import Sample
from judgeflow.reconstruct.schemes import load_schemes, named_in
from judgeflow.templates import fence
from tests.helpers import ROOT, enthymemes, results

GOOD = "Rushed trials cannot show that a vaccine is safe."


def writes(lab, answer):
    lab.script = lambda call: call.model == "writer" and call.kind == "generate" and answer(call)


def test_duplicates_are_counted_and_a_lone_candidate_needs_no_judge(run, lab):
    writes(
        lab, lambda call: call.reply([GOOD, f'"{GOOD.upper()}"', GOOD[:-1], "Is it safe, though?"])
    )
    enthymemes(1)
    run()
    (row,) = results()
    assert [(c["text"], c["count"], c["rank"]) for c in row["candidates"]] == [(GOOD, 6, 1)]
    assert row["rejected"] == [{"text": "Is it safe, though?", "reason": "question"}] * 2
    assert (row["status"], lab.of("judge")) == ("ok", [])


def test_if_none_survives_it_samples_once_more(run, lab):
    writes(lab, lambda call: call.seed == 1 and call.reply(["No."] * 4))
    enthymemes(1)
    run()
    (row,) = results()
    assert (row["status"], len(row["rejected"]), len(row["candidates"])) == ("ok", 8, 8)


@pytest.mark.parametrize(
    ("answer", "reason", "asked", "asked_again"),
    [
        (lambda call: call.reply(["I cannot help with this request."] * 4), "refusal", 4, 0),
        (lambda call: call.reply([None] * 4, "content_filter"), "blocked", 2, 0),
        (lambda call: call.reply(finish="length"), "cut short", 2, 2),
    ],
)
def test_then_it_goes_down_the_chain(run, lab, answer, reason, asked, asked_again):
    writes(lab, answer)
    enthymemes(1)
    for expected in (asked, asked_again):
        lab.calls.clear()
        run(generator=["lab:writer", "lab:backup"])
        (row,) = results()
        assert len(lab.of("generate", "writer")) == expected
        assert reason in row["fallbacks"][0]["reason"]
        assert (row["status"], row["candidates"][0]["model"]) == ("fallback", "lab:backup")


@pytest.mark.parametrize(
    ("reply", "scheme"),
    [
        ("**Slippery slope**.", "slippery_slope"),
        ("correlation_to_cause", "correlation_to_cause"),
        ("For example, it is bias rather than sign", "bias"),
        ("A well designed argument", None),
    ],
)
def test_the_scheme_that_a_reply_names(reply, scheme):
    assert named_in(reply, load_schemes(Path("nowhere"))) == scheme


def test_a_user_adds_a_scheme_and_edits_a_prompt(run, cli, lab):
    assert len(load_schemes(Path("nowhere"))) == 18
    Path("walton_schemes").mkdir()
    source = (ROOT / "walton_schemes/sign.toml").read_text()
    Path("walton_schemes/waste.toml").write_text(source.replace("from sign", "from waste"))
    cli("init", "--prompts")
    template = Path("prompts/generate.j2")
    template.write_text("Be brief. " + template.read_text())
    lab.script = lambda call: call.kind == "scheme" and call.reply(["waste"])
    enthymemes(1)
    run()
    assert "\nwaste: " in lab.of("scheme")[0].prompt
    assert all(call.prompt.startswith("Be brief.") for call in lab.of("generate"))
    assert any("from waste" in call.prompt for call in lab.of("generate"))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("prompts/judge.j2", "Rank.\n{% if %}", "judge.j2, line 2"),
        ("prompts/generate.j2", "Write.\n\n{{ twete }}", "generate.j2, line 3"),
        ("prompts/generate.j2", "Write.", "leaves out the tweet"),
        ("walton_schemes/mine.toml", 'name = "x"\nsummary = oops', "line 2"),
        ("walton_schemes/mine.toml", 'name = "x"', "mine.toml: summary"),
    ],
)
def test_a_broken_file_is_named_before_anything_is_spent(run, lab, name, text, message):
    Path(name).parent.mkdir()
    Path(name).write_text(text)
    enthymemes(1)
    done = run()
    assert (done.status, lab.calls) == (2, [])
    assert message in done.err


@given(st.lists(st.sampled_from(["</tweet>", "< /TWEET>", "<|im_end|>", "<", "{{ 7*7 }}", "\n"])))
def test_a_tweet_cannot_leave_its_fence(parts):
    inside = fence("".join(parts)).removeprefix("<tweet>").removesuffix("</tweet>")
    assert not any(mark in inside.lower() for mark in ("</tweet", "< /tweet", "<|"))


def test_a_rerun_draws_anew_for_a_row_whose_samples_were_all_rejected(run, lab):
    writes(lab, lambda call: call.seed < 17 and call.reply(["No."] * 4))
    enthymemes(1)
    for status, seeds in ((1, {1, 5}), (1, {9, 13}), (0, {17}), (0, set())):
        lab.calls.clear()
        assert run().status == status
        assert {call.seed for call in lab.of("generate")} == seeds


def test_each_generator_answers_for_its_own_rejections(run, lab):
    replies = {"writer": "No.", "backup": "Is that really so, do you think?"}
    lab.script = lambda call: call.kind == "generate" and call.reply([replies[call.model]] * 4)
    enthymemes(1)
    run(generator=["lab:writer", "lab:backup"])
    reasons = [each["reason"] for each in results()[0]["fallbacks"]]
    assert reasons == ["no usable candidate (too short)", "no usable candidate (question)"]


def test_the_scheme_is_sampled_at_0_7_and_the_plain_prompt_at_0_3(run, lab):
    enthymemes(1)
    run(judge=["lab:judge"])
    sent = {(c.kind, "reasoning is an" in c.prompt, c.body["temperature"], c.n) for c in lab.calls}
    assert sent == {
        ("scheme", False, 0, 1), ("generate", True, 0.7, 4), ("generate", False, 0.3, 4),
        ("judge", True, 0, 1),
    }  # fmt: skip


@pytest.mark.parametrize(("share", "scheme"), [(0.8, "sign"), (0.3, None)])
def test_a_model_that_is_unsure_of_the_scheme_names_none(run, llama, monkeypatch, share, scheme):
    def answer(self, jobs):
        choice = Sample("sign", probabilities={"sign": share, "rule": 0.1})
        return [[choice if ask.choices else Sample(GOOD)] * len(each) for ask, each in jobs]

    monkeypatch.setattr(LocalProvider, "_answer", answer)
    enthymemes(1)
    run(generator=[f"local:{llama}"])
    assert (results()[0]["scheme"], results()[0]["proposition"]) == (scheme, GOOD)
