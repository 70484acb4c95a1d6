"""Rewrite a tweet the way BERTweet's training tweets were written."""

import html
import re
import unicodedata
from collections.abc import Callable

import emoji

URL = re.compile(r"(?:https?://|\bwww\.)\S+", re.IGNORECASE)
MENTION = re.compile(r"(?<![\w@])@\w+")
READ_AT_MOST = 2000  # characters: far more than fit in an encoder's 128 tokens


def normalise(text: str, lowercase: bool = False, split_words: Callable[[str], str] = str) -> str:
    """NFKC, `HTTPURL`, `@USER` and emoji as names. The placeholders keep their capitals."""
    text = unicodedata.normalize("NFKC", html.unescape(text[:READ_AT_MOST]))
    if lowercase:
        text = text.lower()
    text = MENTION.sub("@USER", URL.sub(" HTTPURL ", text))
    pieces, at = [], 0
    # The splitter would take a flag or a family apart, and cut an emoji's name at its colons.
    for found in [] if text.isascii() else emoji.emoji_list(text):
        name = emoji.demojize(found["emoji"])
        pieces += [split_words(text[at : found["match_start"]]), name]
        at = found["match_end"]
    return " ".join(" ".join([*pieces, split_words(text[at:])]).split())
