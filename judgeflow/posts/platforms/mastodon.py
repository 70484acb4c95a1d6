"""Mastodon: the API's statuses, and the `outbox.json` of an account's archive."""

from html.parser import HTMLParser
from typing import Any

from judgeflow.posts.record import Record, cell, dig, listed, post


class PlainText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.pieces.append({"br": "\n", "p": "\n\n", "li": "\n"}.get(tag, ""))

    def handle_data(self, data: str) -> None:
        self.pieces.append(data)


def plain(html: Any) -> str:
    parser = PlainText()
    parser.feed(cell(html))
    parser.close()
    return "".join(parser.pieces).strip()


def read(item: dict[str, Any]) -> list[Record] | None:
    if "orderedItems" in item:  # a boost there is a link alone
        notes = (dig(each, "object") for each in listed(item["orderedItems"]))
        return [_note(note) for note in notes if isinstance(note, dict) and "content" in note]
    if not ("content" in item and item.keys() & {"account", "reblog", "spoiler_text"}):
        return None
    original = item.get("reblog") or item
    status = post(
        _without_html(item),
        item.get("id"),
        plain(dig(original, "content")),
        parent=dig(original, "in_reply_to_id"),
        context=plain(dig(original, "quote", "quoted_status", "content")) or None,
        author=dig(item, "account", "acct"),
        url=dig(original, "url"),
    )
    return [status]


def _note(note: dict[str, Any]) -> Record:
    return post(_without_html(note), note.get("id"), plain(note["content"]), note.get("inReplyTo"))


def _without_html(item: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in item.items() if name != "content"}
