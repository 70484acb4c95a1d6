"""A post's own words."""

import html
import re

LINK = re.compile(r"(?:https?://|\bwww\.|pic\.twitter\.com/)[^\s—]+|\bHTTPURL\b", re.IGNORECASE)
# What an embedded tweet ends with, when it is copied from a page.
BYLINE = re.compile(r"—[^—]{0,80}\(@\w+\) \w+ \d\d?, \d{4}\s*$")


def own_words(text: str) -> str:
    """Without links and byline, which say nothing to a small model and can mislead it."""
    return " ".join(LINK.sub(" ", BYLINE.sub("", html.unescape(text))).split()) or text
