"""A post's own words."""

import html
import re

LINK = re.compile(r"(?:https?://|\bwww\.|pic\.twitter\.com/)[^\s—]+|\bHTTPURL\b", re.IGNORECASE)
# What an embedded tweet ends with, when it is copied from a page.
BYLINE = re.compile(r"—[^—]{0,80}\(@\w+\) \w+ \d\d?, \d{4}\s*$")
TAG = re.compile(r"[@#]\w+")
JOINT = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z0-9])(?=[A-Z][a-z])|_")


def own_words(text: str) -> str:
    """Without links and byline, which say nothing to a small model and can mislead it."""
    return " ".join(LINK.sub(" ", BYLINE.sub("", html.unescape(text))).split()) or text


def spelt_out(text: str) -> str:
    """With "#StopTheToll" as "Stop The Toll"."""
    return TAG.sub(lambda tag: " " + JOINT.sub(" ", tag[0][1:]), text)


def without_links(text: str) -> str:
    return " ".join(LINK.sub(" ", html.unescape(text)).split())
