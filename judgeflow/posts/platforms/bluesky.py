"""Bluesky: feeds, searches, threads, a repository's records, and Jetstream."""

from typing import Any

from judgeflow.posts.record import Record, cell, dig, listed, post

POSTS = "app.bsky.feed.post"


def read(item: dict[str, Any]) -> list[Record] | None:
    if "did" in item and "kind" in item:  # Jetstream, most of whose events are no posts
        record, uri = dig(item, "commit", "record"), f"at://{item['did']}/{POSTS}"
        if (
            dig(item, "commit", "collection") != POSTS
            or dig(item, "commit", "operation") == "update"
        ):
            return []
        view = {"uri": f"{uri}/{dig(item, 'commit', 'rkey')}", "record": record}
        return [_post(view, {})] if record else []
    if _record(item) is not None:
        return [_post(item, {})]
    if _record(item.get("post")) is not None:
        replies = [each for each in listed(item.get("replies")) if isinstance(each, dict)]
        return [_post(item["post"], item), *(r for each in replies for r in read(each) or ())]
    return None


def _record(view: Any) -> Any:
    record = dig(view, "record") or dig(view, "value")
    return record if dig(view, "uri") and dig(record, "text") is not None else None


def _post(view: dict[str, Any], entry: dict[str, Any]) -> Record:
    uri, record, embedded = cell(view["uri"]), _record(view), dig(view, "embed", "record")
    quoted = _record(embedded) or _record(dig(embedded, "record"))
    answered = _record(dig(entry, "reply", "parent")) or _record(dig(entry, "parent", "post"))
    reposter = dig(entry, "reason", "by", "handle")
    owner, _, name = uri.removeprefix("at://").partition(f"/{POSTS}/")
    return post(
        {},
        f"{uri}#{reposter}" if reposter else uri,
        dig(record, "text"),
        parent=dig(record, "reply", "parent", "uri"),
        context=dig(quoted, "text") or dig(answered, "text"),
        author=reposter or dig(view, "author", "handle"),
        created_at=dig(record, "createdAt"),
        url=f"https://bsky.app/profile/{owner}/post/{name}",
        likes=view.get("likeCount"),
        reposts=view.get("repostCount"),
    )
