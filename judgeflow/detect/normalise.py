"""Rewrite a tweet the way BERTweet's training tweets were written."""

import html
import re
import unicodedata
from collections.abc import Callable

import emoji

URL = re.compile(r"(?:https?://|\bwww\.)\S+", re.IGNORECASE)
MENTION = re.compile(r"(?<![\w@])@\w+")
READ_AT_MOST = 2000  # characters: far more than fit in an encoder's 128 tokens


def normalise(
    text: str, lowercase: bool = False, split_words: Callable[[str], str] | None = None
) -> str:
    """NFKC, `HTTPURL`, `@USER` and emoji as names. The placeholders keep their capitals."""
    text = unicodedata.normalize("NFKC", html.unescape(text[:READ_AT_MOST]))
    if lowercase:
        text = text.lower()
    text = MENTION.sub("@USER", URL.sub(" HTTPURL ", text))
    if split_words:  # before the emoji get their names, which it would cut at the colons
        text = split_words(text)
    if not text.isascii():
        text = emoji.demojize(text, delimiters=(" :", ": "))
    return " ".join(text.split())
