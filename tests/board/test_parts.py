import json
import math
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import AgglomerativeClustering

from judgeflow.board import linkage, ranking
from judgeflow.board.checks import read_checks
from judgeflow.board.sources import Post
from judgeflow.errors import UserError
from judgeflow.posts.about import amount, day


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


@given(st.integers(0, 999), st.integers(2, 60))
def test_the_clusters_are_those_of_average_linkage(seed, count):
    vectors = unit(np.random.default_rng(seed).normal(size=(count, 5)))
    theirs = AgglomerativeClustering(
        None, metric="cosine", linkage="average", distance_threshold=0.5
    )
    labels = theirs.fit_predict(vectors)
    expected = sorted(np.flatnonzero(labels == label).tolist() for label in set(labels))
    assert linkage.cluster(vectors, 0.5) == expected


def test_regions_cut_no_cluster_and_copies_are_no_obstacle(monkeypatch):
    monkeypatch.setattr(linkage, "EXACT_UP_TO", 50)
    monkeypatch.setattr(linkage, "REGION", 5)
    noise = np.random.default_rng(0).normal(0, 0.05, (50, 10))
    vectors = unit(np.tile(np.eye(10), (10, 1)) + np.tile(noise, (2, 1)))
    assert linkage.cluster(vectors, 0.5) == [list(range(i, 100, 10)) for i in range(10)]


@given(st.integers(1, 10**5), st.integers(0, 10**8), st.floats(0, 0.9))
def test_each_reason_raises_the_score(count, reach, checkable):
    def score(**change):
        usual = {"count": count, "reach": reach, "checkable": checkable, "trend": "steady"}
        return math.prod(ranking.factors(**usual | {"is_doubted": False} | change).values())

    better = [{"count": count + 1}, {"reach": reach + 1}, {"checkable": 1}, {"trend": "new"}]
    assert all(score(**change) > score() > score(is_doubted=True) for change in better)


@pytest.mark.parametrize(
    ("counts", "trend"),
    [
        ((3, 0, 0), None),
        ((1, 0, 1), "new"),
        ((2, 1, 1), "steady"),
        ((9, 3, 1), "rising"),
        ((9, 27, 3), "steady"),
        ((2, 9, 1), "falling"),
    ],
)
def test_trends(counts, trend):
    assert ranking.trend(*counts) == trend


def test_a_repost_does_not_count_its_originals_figures_again():
    reposts = [Post(str(i), "So.", "", reposts=40) for i in range(3)]
    assert ranking.reach(reposts) == 40
    assert ranking.reach([*reposts, Post("9", "So.", "", likes=100, reposts=40)]) == 140


@pytest.mark.parametrize("cell", ["1200", "1,200", "1.200", "1 200", "1200.0", "1.2K", "1,2k"])
def test_amounts(cell):
    assert amount(cell) == 1200


@given(st.text(max_size=20))
def test_any_cell_is_an_amount_and_a_day_or_none(cell):
    assert amount(cell) >= 0
    assert isinstance(day(cell), date | None)


@pytest.mark.parametrize(
    "cell", ["2026-12-25T10:00:00Z", "Fri Dec 25 10:00:00 +0000 2026", "25/12/2026", "1798192800"]
)
def test_days(cell):
    assert (day(cell), day("03/04/2026")) == (date(2026, 12, 25), None)


REVIEW = {"claimReviewed": "A.", "url": "u", "reviewRating": {"alternateName": "False"}}


@pytest.mark.parametrize(
    "document",
    [
        REVIEW,
        [REVIEW, REVIEW],
        {"@graph": [{"@type": "WebPage"}, REVIEW]},
        {"dataFeedElement": [{"item": [REVIEW]}, {"item": None}]},
        {"claims": [{"text": "A.", "claimReview": [{"url": "u", "textualRating": "False"}]}]},
        [{"Claim": "A.", "URL": "u", "rating": "False"}],
    ],
)
def test_the_forms_of_a_feed(document):
    Path("feed.json").write_text(json.dumps(document))
    (check,) = read_checks([Path("feed.json")])
    assert (check.id, check.claim, check.url, check.rating) == ("1", "A.", "u", "False")


@pytest.mark.parametrize(("name", "text"), [("a.json", '{"b": 1}'), ("a.csv", "id,title\n1,A\n")])
def test_a_file_without_claims_is_refused(name, text):
    Path(name).write_text(text)
    with pytest.raises(UserError, match="claim"):
        read_checks([Path(name)])


def test_a_repeated_row_is_read_once_and_another_outlets_check_stays():
    Path("a.csv").write_text(
        "id,claim,url\n1,It is “safe”.,u\n2,It is 'safe'.,u\n3,It is safe.,v\n"
    )
    assert [check.id for check in read_checks([Path("a.csv")])] == ["1", "3"]
