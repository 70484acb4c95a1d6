from hypothesis import given
from hypothesis import strategies as st

from judgeflow.reconstruct.doubts import ALL_CONTRADICT, CONTRADICTS, DISAGREE, MISREADS, REPEATS
from judgeflow.reconstruct.local_judge import CONTRADICTS_FROM, WEIGHTS, verdict
from tests.helpers import results, write_csv

BRIDGE = "They built the bridge in a month, and it is not safe. No way am I driving over it."
FAIR = "Work that is rushed cannot be trusted to hold."
RESTATES = "The bridge was built within a month and is unsafe."
REVERSES = "The bridge is perfectly safe to drive over."


def test_with_its_real_models_a_fair_sentence_beats_a_restatement_and_a_reversal(run, lab):
    def script(call):
        written = [REVERSES] * 4 if "Ever" in call.tweet else [REVERSES, FAIR, RESTATES, FAIR]
        return call.kind == "generate" and call.reply(written)

    lab.script = script
    write_csv("tweets.csv", [{"text": t, "label": "premise"} for t in (BRIDGE, f"{BRIDGE} Ever.")])
    assert run(judge=["local"]).status == 0
    mixed, reversed_ = results()
    assert [each["text"] for each in mixed["candidates"]] == [FAIR, RESTATES, REVERSES]
    assert (reversed_["proposition"], reversed_["doubts"]) == (None, [ALL_CONTRADICT])


@given(st.lists(st.tuples(*[st.floats(0, 1)] * len(WEIGHTS)), min_size=1, max_size=8))
def test_contradictions_come_last_and_the_rest_follow_the_stated_scores(rows):
    scores = {str(i): dict(zip(WEIGHTS, row, strict=True)) for i, row in enumerate(rows)}
    judged = verdict(scores)
    ranked = [scores[text] for text in judged.ranking]
    order = [
        (row["contradiction"] < CONTRADICTS_FROM, sum(WEIGHTS[n] * s for n, s in row.items()))
        for row in ranked
    ]
    assert (sorted(judged.ranking), order) == (sorted(scores), sorted(order, reverse=True))
    assert (judged.pick is None) == (not order[0][0])
    assert all(f"{n} {s:.2f}" in judged.judgement.rationale for n, s in ranked[0].items())


def test_each_score_raises_its_own_doubt():
    sound = {"agreement": 0.9, "contradiction": 0.0, "entailment": 0.1}
    changes = [
        {},
        {"contradiction": 0.5},
        {"entailment": 0.99},
        {"agreement": 0.4},
        {"likelihood": -2},
        {"fairness": 0.2},
    ]
    doubts = [verdict({"A.": sound | change}).doubts for change in changes]
    assert doubts == [(), (CONTRADICTS,), (REPEATS,), (DISAGREE,), (DISAGREE,), (MISREADS,)]
