"""Telegram Desktop's `result.json`, of one chat or of a whole account."""

from typing import Any

from judgeflow.posts.record import Record, cell, dig, listed, post


def read(item: dict[str, Any]) -> list[Record] | None:
    if chats := listed(dig(item, "chats", "list")):  # each counts its messages from 1
        return [each for chat in chats for each in _messages(chat, f"{dig(chat, 'id')}/")]
    if dig(item, "messages", 0, "type") in ("message", "service"):
        return _messages(item, "")
    if "text_entities" in item:
        return _messages({"messages": [item]}, "")
    return None


def _messages(chat: Any, prefix: str) -> list[Record]:
    return [
        post(
            message,
            f"{prefix}{message.get('id')}",
            "".join(
                cell(dig(p, "text") if isinstance(p, dict) else p)
                for p in listed(message.get("text"))
            ),
            parent=(to := message.get("reply_to_message_id")) and f"{prefix}{to}",
        )
        for message in listed(dig(chat, "messages"))
        if dig(message, "type") == "message"
    ]
