from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeflow.reconstruct.prompts import fence
from judgeflow.reconstruct.schemes import load_schemes, named_in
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
