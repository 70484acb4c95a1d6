"""Which language a post is in."""

import re
from functools import cache
from typing import Any

from judgeflow.text import own_words

ENGLISH = "en"
TAGS = re.compile(r"[@#]\w+")
# A few words look like any language, and most posts are English, so another needs a clear lead.
AT_LEAST, ENGLISH_AT_MOST = 0.3, 0.003


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def language_of(text: str) -> str:
    """Its ISO 639 code."""
    ranked = _identifier().rank(TAGS.sub(" ", own_words(text)).lower())
    code, share = ranked[0]
    is_clear = share >= AT_LEAST and dict(ranked)[ENGLISH] <= ENGLISH_AT_MOST
    return str(code) if is_clear and code != "zxx" else ENGLISH  # "zxx" is no language at all


@cache
def language_doubt(code: str) -> str:
    import pycountry

    known = pycountry.languages.get(**{f"alpha_{len(code)}": code})
    return f"the post is in {known.name.partition(' (')[0] if known else code}"
