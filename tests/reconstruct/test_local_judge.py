from hypothesis import given
from hypothesis import strategies as st

from judgeflow.reconstruct.judge import Case
from judgeflow.reconstruct.local_judge import WEIGHTS, WITNESSES, LocalJudge, verdict, witnesses


def test_a_rebuttal_in_the_tweets_own_words_comes_last():
    case = Case(
        tweet="They built the bridge in a month. No way am I driving over it.",
        candidates=[
            "A bridge that is built in a month is safe to drive over.",
            "A hastily built bridge is not safe to drive over.",
            "Bridges that go up quickly are unsafe.",
        ],
        counts=[1, 1, 1],
    )
    (scores,) = LocalJudge().measure([case])
    assert verdict(scores).ranking[-1] == 1
    assert verdict(scores | {"conflict": [0, 0, 0]}).ranking[0] == 1


@given(st.lists(st.integers(1, 5), min_size=2, max_size=64))
def test_a_candidate_is_checked_against_the_tweet_and_the_commonest_others(counts):
    case = Case(tweet="tweet", candidates=[str(i) for i in range(len(counts))], counts=counts)
    tweet, *others = witnesses(case, "0")
    assert tweet == "tweet"
    assert "0" not in others
    assert [counts[int(i)] for i in others] == sorted(counts[1:], reverse=True)[: WITNESSES - 1]


@given(st.lists(st.tuples(*[st.floats(0, 1)] * len(WEIGHTS)), min_size=2, max_size=8))
def test_the_ranking_follows_the_scores_that_the_rationale_states(rows):
    judged = verdict(dict(zip(WEIGHTS, map(list, zip(*rows, strict=True)), strict=True)))
    ranked = [dict(zip(WEIGHTS, rows[number - 1], strict=True)) for number in judged.ranking]
    totals = [sum(WEIGHTS[name] * score for name, score in row.items()) for row in ranked]
    assert sorted(judged.ranking) == list(range(1, len(rows) + 1))
    assert totals == sorted(totals, reverse=True)
    assert all(f"{name} {score:.2f}" in judged.rationale for name, score in ranked[0].items())
