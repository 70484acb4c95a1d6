"""Find texts by their words, with BM25."""

import math
import re
import unicodedata
from collections.abc import Sequence

import bm25s
import numpy as np
import Stemmer
from bm25s.stopwords import STOPWORDS_EN
from numpy.typing import NDArray

from judgeflow.text import LINK, spelt_out

STEMMER = Stemmer.Stemmer("english")
COMMON = frozenset(STOPWORDS_EN)
ACCENTS = re.compile("[\u0300-\u036f]")


def terms(text: str) -> list[str]:
    plain = ACCENTS.sub("", unicodedata.normalize("NFKD", spelt_out(LINK.sub(" ", text))))
    words = re.findall(r"\w\w+|\d", plain.casefold())
    return list(STEMMER.stemWords([word for word in words if word not in COMMON]))


class WordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        self._index = bm25s.BM25()
        self._index.index([terms(text) or ["-"] for text in texts], show_progress=False)

    def scores(self, text: str) -> NDArray[np.float32]:
        """For each text of the index."""
        known = self._index.get_tokens_ids(list(dict.fromkeys(terms(text))))
        if not known:
            return np.zeros(self._index.scores["num_docs"], np.float32)
        return np.asarray(self._index.get_scores_from_ids(known))

    def shares(self, text: str) -> NDArray[np.float32]:
        """The scores in units of the rarest possible word, which suit an index of any size."""
        rarest = math.log(1 + (self._index.scores["num_docs"] - 0.5) / 1.5)
        return self.scores(text) / np.float32(rarest)
