"""With the real bundled models."""

import json
import random
from pathlib import Path

import pytest

import judgeflow
from tests.helpers import enthymemes, read_csv, read_lines, results, write_csv

pytestmark = pytest.mark.usefixtures("board_models")

GROUPS = [
    ["Vaccines cause harm.", "Vaccines are harmful to people.", "The vaccine damages health."],
    ["Vaccines cause no harm.", "Vaccines are safe."],
    ["The election was rigged.", "The vote was stolen by fraud."],
    ["The election was not rigged."],
    ["Crime has risen in the city since 2020."],
    ["Crime has fallen in the city since 2020."],
    ["Kindness matters more than money."],
]
SAID = [sentence for group in GROUPS for sentence in group]


def table(name, sentences, **columns):
    return write_csv(name, [{"id": s, "proposition": s} | columns for s in sentences])


def holding(sentence, claims):
    return next(claim for claim in claims if sentence in claim.posts)


def test_one_claims_wordings_are_together_and_opposites_are_apart_and_linked(cli):
    claims = judgeflow.claims(table("posts.csv", SAID))
    assert sorted(sorted(claim.posts) for claim in claims) == sorted(map(sorted, GROUPS))
    for at in (0, 2, 4):
        one, other = (holding(GROUPS[at + side][0], claims) for side in (0, 1))
        assert (one.opposes, other.opposes) == ([other.id], [one.id])
    assert claims[-1].claim == GROUPS[-1][0], "a value comes after the facts"

    done = cli("claims", table("mixed.csv", random.Random(0).sample(SAID, len(SAID))), "-o", "out")
    assert read_lines("out/claims.jsonl") == [claim.model_dump(mode="json") for claim in claims]
    assert [row["claim"] for row in read_csv("out/claims.csv")] == [c.claim for c in claims]
    assert claims[0].claim in done.out


def test_reach_and_novelty_raise_a_claim():
    rise, rigged = GROUPS[4][0], GROUPS[2][0]
    for favoured, other in ((rise, rigged), (rigged, rise)):
        rows = [{"proposition": other, "Likes": 0}, {"proposition": favoured, "Likes": "1.2K"}]
        first = judgeflow.claims(write_csv("posts.csv", rows))[0]
        assert (first.claim, first.reach) == (favoured, 1200)
    earlier = table("before.csv", ["The election was fixed.", "Crime has fallen in the city."])
    claims = judgeflow.claims(table("posts.csv", [rigged, rise]), since=earlier)
    assert [(c.claim, c.before, c.trend) for c in claims] == [
        (rise, 0, "new"),
        (rigged, 1, "steady"),
    ]


def test_a_doubted_row_is_marked_and_does_not_name_its_group():
    for sound in GROUPS[0]:
        rows = [{"id": s, "proposition": s, "doubts": "odd" * (s != sound)} for s in GROUPS[0]]
        (claim,) = judgeflow.claims(write_csv("posts.csv", rows))
        assert (claim.claim, len(claim.doubted)) == (sound, 2)


def test_ids_may_repeat_across_sources():
    files = [write_csv(f"{i}.csv", [{"id": 1, "proposition": s}]) for i, s in enumerate(GROUPS[2])]
    assert sorted(judgeflow.claims(*files)[0].posts) == ["1", "1.csv:1"]


def test_corrections_made_after_a_run_reach_the_board(run):
    enthymemes(2)
    run()
    first, second = results()
    rows = [(first["text"], "premise", SAID[0]), (second["text"], "none", "")]
    names = "tweet_text", "label", "proposition"
    write_csv("corrections.csv", [dict(zip(names, row, strict=True)) for row in rows])
    (claim,) = judgeflow.claims("runs/tweets", output="board")
    assert (claim.claim, claim.named_by) == (SAID[0], "a person")
    assert first["proposition"] in Path("board/claims.html").read_text()


def test_a_hosted_name_is_bought_once_and_never_reverses_its_group(cli, lab):
    names = {True: "Vaccines do harm to people.", False: "The election was fair and not rigged."}
    lab.script = lambda call: call.reply([names["accine" in call.prompt]])
    arguments = (
        "claims",
        table("posts.csv", GROUPS[0] + GROUPS[2]),
        "--set",
        "generator.models=lab:w",
    )
    cli(*arguments, "--offline")
    assert lab.calls == []
    for _ in range(2):
        cli(*arguments)
    harm, rigged = sorted(read_lines("claims/claims.jsonl"), key=lambda claim: -claim["count"])
    assert (harm["claim"], harm["named_by"], len(lab.calls)) == (names[True], "lab:w", 2)
    assert rigged["claim"] in GROUPS[2]


def test_an_edited_board_is_kept_and_a_formula_stays_text(cli):
    cli("claims", table("posts.csv", ["=1+1 is three."]))
    assert read_csv("claims/claims.csv")[0]["claim"] == "'=1+1 is three."
    Path("claims/claims.csv").write_text("Our notes")
    cli("claims", "posts.csv")
    assert Path("claims/claims.earlier.csv").read_text() == "Our notes"
    assert not Path("claims/claims.earlier.jsonl").exists()


def test_no_claims_is_an_empty_board_and_no_column_an_error(cli):
    assert cli("claims", write_csv("blank.csv", [{"id": 1, "proposition": ""}])).status == 0
    assert read_lines("claims/claims.jsonl") == []
    done = cli("claims", enthymemes(1))
    assert (done.status, "proposition" in done.err) == (2, True)


CHECKS = [
    "Drinking bleach cures the coronavirus.",
    "The mayor of the city banned all cars from the centre.",
    "A photograph shows a shark swimming on a flooded motorway.",
    *(f"The council spent {n} million on a statue of {x}." for n, x in enumerate("ABCD", 2)),
]


def test_a_post_or_its_proposition_finds_its_check_and_an_opposite_is_marked(cli):
    posts = [
        ("WOW look at this photo of a shark swimming down the flooded motorway!!", ""),
        ("They do not want you to know.", "Drinking bleach does not cure the coronavirus."),
        ("Lovely weather for a picnic today.", ""),
        ("", ""),
    ]
    file = write_csv(
        "posts.csv", [{"id": i, "text": t, "proposition": p} for i, (t, p) in enumerate(posts)]
    )
    feed = [
        {"@type": "ClaimReview", "claimReviewed": claim, "reviewRating": {"alternateName": "False"}}
        for claim in CHECKS
    ]
    Path("feed.json").write_text(json.dumps({"dataFeedElement": [{"item": feed}]}))
    assert cli("match", file, "--checks", "feed.json").status == 0
    lines = read_lines("claims/matches.jsonl")
    assert [len(line["matches"]) for line in lines] == [5, 5, 5, 0]
    shark, bleach, picnic = (line["matches"][0] for line in lines[:3])
    assert [(m["claim"], m["likely"], m["opposite"]) for m in (shark, bleach)] == [
        (CHECKS[2], True, False),
        (CHECKS[0], True, True),
    ]
    assert (shark["rating"], picnic["likely"]) == ("False", False)


def test_an_index_is_built_once(monkeypatch):
    from judgeflow.local.sentences import Embedder

    checks = write_csv("checks.csv", [{"claim": claim} for claim in CHECKS])
    judgeflow.match(table("one.csv", SAID[:1]), checks)
    seen, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, t: seen.extend(t) or embed(self, t))
    judgeflow.match(table("two.csv", SAID[1:2]), checks)
    assert seen == SAID[1:2]
