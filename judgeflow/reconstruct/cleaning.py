"""From a model's raw reply to a candidate sentence, or a reason why it is none."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from judgeflow.llm.markup import final_text
from judgeflow.reconstruct.refusals import is_refusal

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
      | [*_\#\ ]{{0,12}}(?:[\w'’-]+\ ){{0,3}}
        (?:{_PART}|answer|reconstruction|response|output|unsaid|belief|warrant|inference)
        (?:\ \([^()\n]{{0,40}}\))?[*_]{{0,3}}(?::(?:\*\*|__)?|\ [-–—]\ |\ *\n)
      | ```\w*\n | >[ ]
      | the\ (?:author|tweet|speaker)\ (?:assumes|believes|implies|thinks|concludes|suggests)
        (?:\ that\b|:)
      | (?:[-*•]|\d[.)])\s
    )\s*""",
    re.IGNORECASE | re.VERBOSE,
)
# Where the model turns from its sentence to talking about it.
EXPLANATION = re.compile(
    rf"""(?<=[.!"”*)])\s+[(\[*_]*(?:
        (?:explanation|reason(?:ing)?|rationale|note|why|justification|word\ count)[*_]*:
      | th(?:is|e|at)\ (?:{_KIND}\ )?(?:{_PART.replace("|claim", "")}|tweet|reconstruction|author)\b
      | (?:this|it|that)\ (?:is\ (?:the|what)\ (?:{_KIND}|author|tweet|link|{_PART})
          |(?:bridges|links|connects|captures|fills|reflects|follows|explains)\b)
      | without\ (?:it|this)\b | let\ me\ know | i\ hope | hope\ th | would\ you\ like | \d+\ words
    )""",
    re.IGNORECASE | re.VERBOSE,
)
PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9 ,'’-]*\.")  # most replies, with nothing more to strip
EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|__|`)(?=\w)([^*`\n]{1,300}?)(?<=[\w.,!])\1(?![\w*])")
ABBREVIATION = re.compile(
    r"\b(?:[A-Za-z]\.){2,}|\b[A-HJ-Z]\.(?= [A-Z][a-z]+)(?! (?:The|It|They|This|We)\b)"
    r"|\b(?:Mrs?|Ms|Dr|Prof|St|Sen|Gov|Govt|Rep|Gen|Jr|Sr|Inc|Ltd|vs?|etc|approx)\.|\bNo\.(?= \d)"
)
SENTENCE_BREAK = re.compile(r"(?:[.!?][\"”’')]*\s+[\"“‘']?[A-Z0-9]|[a-z]{2}[.!?] [a-z])|\n")
# Adding one of these to the tweet's own words makes a new claim.
LOGICAL = {"not", "no", "never", "if", "cannot", "isnt", "arent", "doesnt", "dont", "shouldnt"}
NEAR_COPY = 0.8
MOST_LAYERS = 12
LONGEST_REPLY = 4000  # characters; no more is read, as it is no sentence anyway


@lru_cache(maxsize=1024)
def words(text: str) -> tuple[str, ...]:
    """Sentences with the same words are duplicates: case and punctuation do not count."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return tuple(WORD.findall(text.replace("'", "").replace("’", "")))


def unwrap(reply: str) -> str:
    """Strip quotes, emphasis, "The implicit premise is…" and an explanation from the sentence."""
    text, before = final_text(reply).strip()[:LONGEST_REPLY], None
    for _ in range(MOST_LAYERS):
        if text == before:
            break
        before = text
        if preamble := PREAMBLE.match(text):
            text = text[preamble.end() :]
        if PLAIN.fullmatch(text):
            continue
        if (explanation := EXPLANATION.search(text)) and not is_refusal(text):
            text = text[: explanation.start()]
        text = EMPHASIS.sub(r"\2", text.removesuffix("```").strip())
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
