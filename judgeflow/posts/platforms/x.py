"""X and Twitter: API v1.1 and v2, the web app's GraphQL, the archive, and the tools' tables."""

import re
from typing import Any

from judgeflow.posts.record import Cells, Record, cell, dig, listed, post

NOTICES = {
    *("limit", "delete", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"),
    *("friends", "errors", "meta", "includes", "__twarc", "timestamp_ms"),
}
V2_FIELDS = {"edit_history_tweet_ids", "referenced_tweets", "note_tweet", "public_metrics"}
V2_FIELDS |= {"author_id"}
PAGE_FIELDS = {"includes", "meta", "__twarc", "matching_rules"}
RETWEETED = re.compile(r"\ART @\w+: ")
MENTIONS = re.compile(r"\A(?:@\w+\s+)+")
OPENING = 60  # characters, by which the archive's note is matched to its post


def unescape(text: Any) -> str:
    """X escapes these three alone, so "&copy=2" in a link is no entity."""
    return cell(text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def read(item: dict[str, Any]) -> list[Record] | None:
    if item and item.keys() <= NOTICES:
        return []
    if "rest_id" in item or dig(item, "tweet", "rest_id"):
        return [_graphql(item)] if dig(_shown(item), "legacy", "full_text") is not None else []
    if "id_str" in item and ("full_text" in item or "text" in item):
        return [_v1(item)]
    tweets = listed(item.get("data"))
    if tweets and all(isinstance(each, dict) and {"id", "text"} <= each.keys() for each in tweets):
        if item.keys() & PAGE_FIELDS or tweets[0].keys() & V2_FIELDS:
            included = {
                kind: {cell(dig(each, "id")): each for each in listed(dig(item, "includes", kind))}
                for kind in ("tweets", "users")
            }
            included["tweets"] |= {cell(each["id"]): each for each in tweets}
            return [_v2(each, **included) for each in tweets]
    elif {"id", "text"} <= item.keys() and item.keys() & V2_FIELDS:
        return [_v2(item, {}, {})]
    return None


def _tweet(item: dict[str, Any], id: Any, text: str, author: Any, **about: Any) -> Record:
    url = item.get("url") or f"https://x.com/{author or 'i'}/status/{id}"
    return post(item, id, text, author=author, url=url, **about)


def _v1_text(tweet: Any) -> str:
    texts = dig(tweet, "extended_tweet", "full_text"), dig(tweet, "full_text"), dig(tweet, "text")
    return unescape(next((text for text in texts if text is not None), None))


def _v1(tweet: dict[str, Any]) -> Record:
    original = tweet.get("retweeted_status") or tweet
    return _tweet(
        tweet,
        tweet["id_str"],
        _v1_text(original),
        dig(tweet, "user", "screen_name"),
        context=_v1_text(dig(original, "quoted_status")) or None,
        parent=dig(original, "in_reply_to_status_id_str"),
    )


def _v2_text(tweet: Any) -> str:
    return unescape(dig(tweet, "note_tweet", "text") or dig(tweet, "text"))


def _v2(tweet: dict[str, Any], tweets: dict[str, Any], users: dict[str, Any]) -> Record:
    def referred(by: Any, kind: str) -> Any:
        """From the page's `includes` or, once twarc has flattened them, from the reference."""
        found = (each for each in listed(dig(by, "referenced_tweets")) if dig(each, "type") == kind)
        reference = next(found, None)
        return tweets.get(cell(dig(reference, "id")), reference)

    retweeted = referred(tweet, "retweeted")
    original = retweeted if _v2_text(retweeted) else tweet
    quoted, answered = referred(original, "quoted"), referred(original, "replied_to")
    author = tweet.get("author") or users.get(cell(tweet.get("author_id")))
    return _tweet(
        tweet,
        tweet["id"],
        _v2_text(original),
        author if isinstance(author, str) else dig(author, "username"),
        context=_v2_text(quoted) or _v2_text(answered) or None,
        parent=dig(answered, "id"),
        likes=dig(tweet, "public_metrics", "like_count"),
        reposts=dig(tweet, "public_metrics", "retweet_count"),
    )


def _shown(result: Any) -> Any:
    return dig(result, "tweet") or result  # a post with limited reach is wrapped


def _graphql_text(tweet: Any) -> str:
    note = dig(tweet, "note_tweet", "note_tweet_results", "result", "text")
    return cell(note) or unescape(dig(tweet, "legacy", "full_text"))


def _graphql(item: dict[str, Any]) -> Record:
    tweet = _shown(item)
    original = _shown(dig(tweet, "legacy", "retweeted_status_result", "result")) or tweet
    user = dig(tweet, "core", "user_results", "result")
    return _tweet(
        tweet["legacy"],
        tweet["rest_id"],
        _graphql_text(original),
        dig(user, "legacy", "screen_name") or dig(user, "core", "screen_name"),
        context=_graphql_text(_shown(dig(original, "quoted_status_result", "result"))) or None,
        parent=dig(original, "legacy", "in_reply_to_status_id_str"),
    )


def long_posts(notes: Any) -> dict[str, str]:
    """The texts in an archive's `note-tweet.js`, by their opening."""
    texts = (cell(dig(each, "noteTweet", "core", "text")) for each in listed(notes))
    return {_opening(text): text for text in texts}


def with_whole_text(record: Record, notes: dict[str, str]) -> Record:
    text = record.cells.get("full_text", "")
    if "…" in text[-60:] and (whole := notes.get(_opening(text))):
        record.cells |= {"text": whole, "full_text": whole}
    return record


def _opening(text: str) -> str:
    return re.sub(r"https?://\S+\s*", "", MENTIONS.sub("", text))[:OPENING]


def from_table(cells: Cells) -> Record | None:
    """A row from twarc-csv, 4CAT or twitterscraper."""
    if "text" in cells and (
        "__twarc.version" in cells or "referenced_tweets.retweeted.id" in cells
    ):
        text = unescape(cells["text"].replace("\\n", "\n"))
        parent = cells.get("referenced_tweets.quoted.id") or cells.get(
            "referenced_tweets.replied_to.id"
        )
        return Record(cells | {"text": text}, parent or "", may_repeat=True)
    if {"thread_id", "body"} <= cells.keys() and "text" not in cells:
        is_x, text = "is_retweet" in cells, cells["body"]
        text = RETWEETED.sub("", unescape(text)) if is_x and not text.endswith("…") else text
        about = {"text": text, "body": text, "context": cells.get("quote_body", "")}
        return Record(about | cells | {"body": text}, may_repeat=True)
    return Record(cells, cells["parent_tweet_id"]) if "parent_tweet_id" in cells else None
