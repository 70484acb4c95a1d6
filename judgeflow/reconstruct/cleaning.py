"""From a model's raw reply to a candidate sentence, or a reason why it is none."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

WORD = re.compile(r"[^\W_]+(?:[.,]\d+)*|[%$£€<>]")
QUOTES = {'"': '"', "“": "”", "'": "'", "‘": "’", "«": "»", "`": "`", "*": "*", "_": "_"}
_KIND = r"(?:implicit|implied|missing|unstated|hidden|underlying|unspoken)"
_PART = r"(?:premise|conclusion|assumption|proposition|claim|sentence|statement|part)"
PREAMBLE = re.compile(
    rf"""(?:
        (?:sure|certainly|of\ course|okay)[,!.:]\s+
      | here(?:['’]s|\ is)\b[^:\n]{{0,80}}:
      | (?:(?:the|an?|one)\ )?(?:(?:tweet|author)['’]s\ )?(?:{_KIND}\ ){{1,2}}{_PART}
        (?:\ (?:here|(?:of|in|behind)\ th(?:e|is)\ (?:tweet|argument)))?
        \ (?:is|would\ be|could\ be)\b(?:\ that\b)?[:,]?
      | the\ (?:premise|conclusion|assumption)\ is(?:\ that\b|:)
      | [*_\#\ ]*(?:the\ )?(?:{_KIND}\ )?(?:{_PART}|answer|reconstruction)[*_]*:(?:\*\*|__)?
      | the\ (?:author|tweet|speaker)\ (?:assumes|believes|implies|thinks|concludes|suggests)
        (?:\ that\b|:)
      | (?:[-*•]|\d[.)])\s
    )\s*""",
    re.IGNORECASE | re.VERBOSE,
)
REFUSAL = re.compile(
    r"""^(?:(?:i['’]m|i\ am)\ sorry|sorry,|i\ apologi[sz]e|as\ an?\ (?:ai|language\ model)\b)
      | \bi(?:\ (?:cannot|can['’]?t|can\ not|won['’]t|will\ not|must\ decline|refuse)
            |(?:['’]m|\ am)\ (?:unable|not\ able|not\ going|not\ comfortable))(?:\ to)?
        \ (?:help|assist|provide|generate|create|write|fulfil|answer|produce|engage|do\ that
            |comply\ with\ (?:this|that|your)\ request|reconstruct|complete|respond|rank|analy[sz]e)
      | ^there\ is\ no\ (?:implicit|missing|unstated)""",
    re.IGNORECASE | re.VERBOSE,
)
ABBREVIATION = re.compile(
    r"\b(?:[A-Za-z]\.){2,}|\b[A-HJ-Z]\.(?= [A-Z][a-z]+)(?! (?:The|It|They|This|We)\b)"
    r"|\b(?:Mrs?|Ms|Dr|Prof|St|Sen|Gov|Govt|Rep|Gen|Jr|Sr|Inc|Ltd|vs?|etc|approx)\.|\bNo\.(?= \d)"
)
SENTENCE_BREAK = re.compile(r"(?:[.!?][\"”’')]*\s+[\"“‘']?[A-Z0-9]|[a-z]{2}[.!?] [a-z])|\n")
# Adding one of these to the tweet's own words makes a new claim.
LOGICAL = {"not", "no", "never", "if", "cannot", "isnt", "arent", "doesnt", "dont", "shouldnt"}
NEAR_COPY = 0.8


@lru_cache(maxsize=1024)
def words(text: str) -> tuple[str, ...]:
    """Sentences with the same words are duplicates: case and punctuation do not count."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return tuple(WORD.findall(text.replace("'", "").replace("’", "")))


def unwrap(reply: str) -> str:
    """Strip quotes, emphasis and "The implicit premise is…" from around the sentence."""
    text, before = reply.strip(), None
    while text != before:
        before = text
        if preamble := PREAMBLE.match(text):
            text = text[preamble.end() :]
        quoted = text.removesuffix(".")
        if len(quoted) > 1 and QUOTES.get(quoted[0]) == quoted[-1]:
            inside = quoted[1:-1]
            # In '"Safe" means "tested"', the outer marks are not a pair.
            if not re.match(rf"[^{quoted[0]}]*\w{re.escape(quoted[-1])}\s", inside):
                text = inside.strip()
    text = "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
    if text.split(" ", 1)[0].islower():  # but not "mRNA"
        text = text[0].upper() + text[1:]
    return f"{text}." if text[-1:].isalnum() else text


def is_refusal(text: str) -> bool:
    return bool(REFUSAL.search(text))


def repetition(sentence: str, tweet: str) -> float:
    """The share of the sentence's word pairs that the tweet has too."""
    pairs, known = list(pairwise(words(sentence))), set(pairwise(words(tweet)))
    return sum(pair in known for pair in pairs) / len(pairs) if pairs else 0.0


def fault(sentence: str, tweet: str, min_words: int, max_words: int) -> str | None:
    """Why an unwrapped reply is no candidate, if it is not."""
    if not words(sentence):
        return "empty"
    if is_refusal(sentence):
        return "refusal"
    if sentence.rstrip("\"”’')!. ").endswith("?"):
        return "question"
    if SENTENCE_BREAK.search(sentence) and SENTENCE_BREAK.search(ABBREVIATION.sub("X", sentence)):
        return "more than one sentence"
    if sentence[0] in "{[<" or sentence[-1] in ":,;":
        return "not a sentence"
    length = len(sentence.split())
    if not min_words <= length <= max_words:
        return "too short" if length < min_words else "too long"
    if repetition(sentence, tweet) >= NEAR_COPY:
        added = set(words(sentence)) - set(words(tweet))
        return None if added & LOGICAL else "near copy of the tweet"
    return None
