"""Reasons not to trust a sentence that its words alone give away. No model is needed."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from judgeflow.reconstruct.cleaning import repetition, words
from judgeflow.records import Candidate
from judgeflow.text import own_words

CONTRADICTS = "may contradict the post"
ALL_CONTRADICT = "every candidate contradicts the post"
REPEATS = "only repeats the post"
NAMES = "names something that the post does not"
MISREADS = "may misread the post"
DISAGREE = "the samples disagree"

NEGATIONS = frozenset(
    """not no never nobody cannot cant isnt arent wasnt werent doesnt dont didnt shouldnt
    wont""".split()
)
SMALL_WORDS = NEGATIONS | frozenset(
    """a about all also an and any are as at be because been being but by can could do does for
    from had has have he her his i if in into is it its may me means more must my of on one only or
    our she should so some than that the their them then there therefore these they this those to
    us was we were what when which who will with would you your""".split()
)
# A capital after the first word, or a figure.
NAME = re.compile(r"(?<=[\s(\"“])(?:[A-Z][\w.]*\w|[$£€]\d[\d,.]*|\d[\d,.]*[\d%](?!\w))")
STEM = 5  # letters
MOSTLY = 0.85
HARDLY = 0.08


@lru_cache(maxsize=1024)
def stems(text: str) -> frozenset[str]:
    return frozenset(w.removesuffix("s")[:STEM] for w in words(text) if w not in SMALL_WORDS)


def borrowed(sentence: str, post: str) -> float:
    """The share of the sentence's content words that the post has too."""
    return len(stems(sentence) & stems(post)) / len(stems(sentence)) if stems(sentence) else 1.0


def new_names(sentence: str, post: str) -> list[str]:
    """A name may hide in a handle or a hashtag, and the post may have it in another form."""
    letters = re.sub(r"[\W_]", "", post.casefold())
    names = NAME.findall(sentence)
    return [name for name in names if re.sub(r"\W", "", name.casefold())[:4] not in letters]


def flips_a_negation(sentence: str, post: str) -> bool:
    """The sentence is one of the post's own, with a "not" put in or taken out."""

    def is_negative(text: str) -> bool:
        return not NEGATIONS.isdisjoint(words(text))

    return any(
        is_negative(part) != is_negative(sentence) and borrowed(sentence, part) >= MOSTLY
        for part in re.split(r"[.!;]\s+|,? (?:so|but|because) ", post)
        if "?" not in part
    )


def differ_in_wording(pick: str, candidates: Sequence[Candidate]) -> bool:
    others = sum(each.count for each in candidates) - 1
    shared = accumulate(borrowed(pick, each.text) * each.count for each in candidates)
    return others >= 3 and all(total - 1 < HARDLY * others for total in shared)


def text_doubts(sentence: str, post: str, context: str | None = None) -> list[str]:
    own = own_words(post)
    doubts = []
    if borrowed(sentence, own) >= MOSTLY or repetition(sentence, own) >= 0.5:
        doubts.append(CONTRADICTS if flips_a_negation(sentence, own) else REPEATS)
    if new_names(sentence, f"{post} {context or ''}"):
        doubts.append(NAMES)
    return doubts
