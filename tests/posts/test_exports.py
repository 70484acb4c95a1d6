"""Platforms' exports, compressed files, and the limits on both."""

import gzip
import json
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeflow.errors import UserError
from judgeflow.posts.collection import ONLY_THE_START, Posts
from judgeflow.posts.read import read_training

EXPORTS = Path(__file__).with_name("exports")
EXPECTED = json.loads(EXPORTS.with_suffix(".json").read_text())
LONG = "The ferry crew say that the bank floods every March, and nobody has asked them. " * 4


def read(path):
    return list(Posts([Path(path)]))


def from_json(*documents):
    Path("a.jsonl").write_text("\n".join(map(json.dumps, documents)))
    return [(post.id, post.text, post.context) for post in read("a.jsonl")]


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("packed", [False, True])
def test_each_export_yields_its_posts(name, packed):
    path = EXPORTS / name
    if packed:
        (path := Path(f"{name}.gz")).write_bytes(gzip.compress((EXPORTS / name).read_bytes()))
    assert [{"id": post.id, "text": post.text} for post in read(path)] == EXPECTED[name]


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("v1-retweet.jsonl", "Our clinic"),
        ("v2-retweet.jsonl", "The school says"),
        ("twitterscraper.csv", "The tram"),
    ],
)
def test_the_quoted_or_answered_post_is_the_context(name, opening):
    first, second = read(EXPORTS / name)
    assert (first.context, second.context[: len(opening)]) == (None, opening)


def test_an_archives_zip_gives_long_posts_whole_and_marks_a_cut_retweet():
    tweets = [
        {"tweet": {"id_str": "1", "full_text": f"@a {LONG[:270]}… https://t.co/x"}},
        {"tweet": {"id_str": "2", "full_text": f"RT @a: {LONG[:130]}…"}},
    ]
    files = {"tweets": tweets[:1], "tweets-part1": tweets[1:], "like": [{"like": {}}]}
    files["note-tweet"] = [{"noteTweet": {"core": {"text": LONG}}}]
    with ZipFile("a.zip", "w") as archive:
        for name, items in files.items():
            archive.writestr(f"data/{name}.js", f"window.YTD.x.part0 = {json.dumps(items)}")
    cut, whole = sorted(read("a.zip"), key=lambda post: post.id, reverse=True)
    assert (whole.text, whole.doubts, cut.doubts) == (LONG, (), (ONLY_THE_START,))


def test_the_web_apps_retweet_of_a_long_quote():
    def tweet(id, text, legacy=(), **more):
        return {"rest_id": id, "legacy": {"full_text": text, **dict(legacy)}, **more}

    original = tweet(
        "2",
        LONG[:280],
        note_tweet={"note_tweet_results": {"result": {"text": LONG}}},
        quoted_status_result={"result": {"tweet": tweet("3", "R&amp;D")}},
    )
    retweet = tweet("1", "RT @a: The…", {"retweeted_status_result": {"result": original}})
    seen_twice = [{"source_platform": "twitter.com", "id": n, "data": retweet} for n in (1, 2)]
    assert from_json(*seen_twice) == [("1", LONG, "R&D")]


def test_mastodons_boosts_replies_and_archive():
    status = {"id": "1", "account": {}, "content": "<p>A &amp;lt; B</p><p>So.</p>"}
    boost = {"id": "2", "content": "", "reblog": status}
    reply = {"id": "3", "account": {}, "content": "<p>No</p>", "in_reply_to_id": "1"}
    outbox = {"orderedItems": [{"object": "https://a/9"}, {"object": {"id": "4", "content": "Hi"}}]}
    text = "A &lt; B\n\nSo."
    assert from_json([reply, status, boost], outbox) == [
        ("3", "No", text), ("1", text, None), ("2", text, None), ("4", "Hi", None)
    ]  # fmt: skip


def test_blueskys_feed_search_records_and_stream_are_not_unescaped():
    def view(number, text="R&amp;D"):
        return {"uri": f"at://d/app.bsky.feed.post/{number}", "record": {"text": text}}

    commit = {"collection": "app.bsky.feed.post", "rkey": "4", "record": {"text": "R&amp;D"}}
    posts = from_json(
        {"feed": [{"post": view(1), "reply": {"parent": view(9, "Above")}}], "cursor": "c"},
        {"posts": [view(2) | {"embed": {"record": {"uri": "u", "value": {"text": "Quoted"}}}}]},
        {"records": [{"uri": view(3)["uri"], "value": {"text": "R&amp;D"}}]},
        {"did": "d", "kind": "identity"},
        {"did": "d", "kind": "commit", "commit": commit},
    )
    contexts = ["Above", "Quoted", None, None]
    assert posts == [(view(n)["uri"], "R&amp;D", c) for n, c in enumerate(contexts, 1)]


def test_telegrams_service_messages_are_skipped_and_replies_joined():
    messages = [
        {"id": 1, "type": "service", "text": ""},
        {"id": 2, "type": "message", "text": "Boil it."},
        {"id": 3, "type": "message", "text": [{"text": "No"}, "!"], "reply_to_message_id": 2},
    ]
    assert from_json({"messages": messages}) == [("2", "Boil it.", None), ("3", "No!", "Boil it.")]


def test_label_studios_annotations_are_votes():
    (row,) = read_training(EXPORTS / "label-studio.json")
    assert row.votes == ("implicit_premise",)


def test_parquet_keeps_long_ids_and_missing_cells():
    columns = {"id": [1790000000001000003, 2], "text": ["One", None], "likes": [None, 3]}
    polars.DataFrame(columns).write_parquet("a.parquet")
    assert [(post.id, post.text, post.columns) for post in read("a.parquet")] == [
        ("1790000000001000003", "One", {"likes": ""}), ("2", "", {"likes": "3"})
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv.gz", lambda: gzip.compress(b"\n" * 70_000_000), "unpacks to over"),
        ("a.csv.gz", lambda: gzip.compress(b"text\nOne")[:-9], "Cannot read"),
        ("a.csv", lambda: b"x" * 5_000_000, "too long"),
        ("a.json", lambda: b"[" * 100_000, "nested too deeply"),
        ("a.json", lambda: b'{"data":' * 200 + b"1" + b"}" * 200, "nested too deeply"),
        ("a.zip", lambda: b"PK", "Cannot read"),
        ("a.parquet", lambda: b"PAR1", "as Parquet"),
    ],
)
def test_what_is_past_a_limit_or_broken_is_refused(name, content, message):
    Path(name).write_bytes(content())
    with pytest.raises(UserError, match=message):
        read(name)


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx"])
def test_a_zip_bomb_is_refused_unopened(name):
    with ZipFile(name, "w", ZIP_DEFLATED) as archive:
        archive.writestr("data/tweets.js", b" " * 70_000_000)
    with pytest.raises(UserError, match="unpacks to over"):
        read(name)


FIELDS = """id id_str text full_text data includes tweets referenced_tweets type rest_id legacy
tweet retweeted_status content account reblog uri record post replies messages annotations
result value did kind commit chats list orderedItems object probabilities status candidates
author_id""".split()
nested = st.recursive(
    st.sampled_from([None, True, 7, "a", "message", "ok"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS), inner),
    max_leaves=25,
)


@given(nested)
def test_any_shape_is_read_or_refused_with_a_message(document):
    try:
        posts = from_json(document)
    except UserError as error:
        assert "a.jsonl" in str(error)
    else:
        assert all(isinstance(id, str) and isinstance(text, str) for id, text, _ in posts)
