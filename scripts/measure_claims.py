"""Score the board on people's labels: python scripts/measure_claims.py DATA [--tune]

`--tune` reads training rows alone, and prints the constants of grouping.py and matching.py.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from build_claims import held_out_topics
from model_labels import read
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import judgeflow
from judgeflow.board import grouping, matching
from judgeflow.board.checks import read_checks
from judgeflow.board.models import Models
from judgeflow.board.sources import Post
from judgeflow.detect.fusion import sigmoid
from judgeflow.progress import Progress
from judgeflow.store.cache import Cache

CHECKS = "checkthat_checks.csv"


def group_scores(groups: list[list[dict]]) -> str:
    def side(row: dict) -> tuple[str, str]:
        return row["topic"], row["stance"]

    def point(row: dict) -> tuple[str, ...]:
        return *side(row), row["key_points"]

    single = [[r for r in g if r["key_points"] and " | " not in r["key_points"]] for g in groups]
    sizes = Counter(point(row) for group in single for row in group)
    cells = [(n, len(g), sizes[p]) for g in single for p, n in Counter(map(point, g)).items()]
    precision = sum(n * n / group for n, group, _ in cells) / sizes.total()
    recall = sum(n * n / size for n, _, size in cells) / sizes.total()
    shared = [Counter(map(side, group)) for group in groups if len(group) > 1]
    against = 1 - sum(max(each.values()) for each in shared) / sum(each.total() for each in shared)
    f1 = 2 * precision * recall / (precision + recall)
    return f"B-cubed F1 {f1:.3f}, against their group {against:.1%}, {len(groups)} groups"


def link_scores(links: list[tuple[dict, dict]]) -> str:
    right = np.mean([a["topic"] == b["topic"] and a["stance"] != b["stance"] for a, b in links])
    return f"of {len(links) // 2} links, {right:.1%} join the two sides of one topic"


def match_scores(ranked: list[list[tuple[str, bool]]], rows: list[dict]) -> str:
    precisions, likely, found = [], [], []
    for leads, row in zip(ranked, rows, strict=True):
        gold = set(row["checks"].split())
        hits = np.array([id in gold for id, _ in leads])
        precisions.append((hits * hits.cumsum() / np.arange(1, len(hits) + 1)).sum() / len(gold))
        likely += (marked := [id in gold for id, is_likely in leads if is_likely])
        found.append(any(marked))
    return (
        f"MAP@5 {np.mean(precisions):.3f}; of {len(likely)} likely matches {np.mean(likely):.1%}"
        f" are right, finding {np.mean(found):.1%}"
    )


def report(public: Path, models: Models) -> None:
    rows = {row["id"]: row for row in read(public / "argkp_dev.csv")}
    claims = judgeflow.claims(public / "argkp_dev.csv", offline=True)
    print("ArgKP:", group_scores([[rows[id] for id in claim.posts] for claim in claims]))
    sides = {claim.id: rows[claim.posts[0]] for claim in claims}
    print(" ", link_scores([(sides[c.id], sides[other]) for c in claims for other in c.opposes]))

    rows = read(public / "claimbuster_dev.csv")
    chances = models.read([row["proposition"] for row in rows]).checkable
    print(f"ClaimBuster: AUC {roc_auc_score([row['checkable'] for row in rows], chances):.4f}")

    matches = judgeflow.match(public / "checkthat_dev.csv", public / CHECKS)
    ranked = [[(lead.id, lead.likely) for lead in each.matches] for each in matches]
    print("CheckThat:", match_scores(ranked, read(public / "checkthat_dev.csv")))


def tune_groups(public: Path, models: Models) -> None:
    rows = read(public / "argkp_train.csv")
    rows = [row for row in rows if row["topic"] in held_out_topics(rows)]
    chosen = grouping.SAME_CLAIM
    for grouping.SAME_CLAIM in (0.45, 0.5, 0.55, 0.6):
        groups = grouping.Groups([row["proposition"] for row in rows], models).members
        print(grouping.SAME_CLAIM, group_scores([[rows[at] for at in each] for each in groups]))
    grouping.SAME_CLAIM = chosen
    found = grouping.Groups([row["proposition"] for row in rows], models)
    firsts = [rows[members[0]] for members in found.members]
    for grouping.SAME_SUBJECT in (0.3, 0.4, 0.5, 0.6):
        links = found.opposites(list(range(len(firsts))))
        print(grouping.SAME_SUBJECT, link_scores([(firsts[a], firsts[b]) for a, b in links]))


def tune_matches(public: Path, models: Models) -> None:
    """Most real posts have no check, so each tweet counts again with all the right ones gone."""
    rows, checks = read(public / "checkthat_train.csv"), read_checks([public / CHECKS])
    texts = [matching.Query.of([Post("", row["tweet_text"], "")]).wordings[0] for row in rows]
    places, signs = matching.shortlists(texts, checks, models)
    ids = np.array([check.id for check in checks])[places]
    right = np.array([np.isin(i, r["checks"].split()) for i, r in zip(ids, rows, strict=True)])
    gold = {id for row in rows for id in row["checks"].split()}
    _, unchecked = matching.shortlists(texts, [c for c in checks if c.id not in gold], models)
    fitted = LogisticRegression(C=100, max_iter=1000).fit(
        np.concatenate([*signs, *unchecked]), np.concatenate([*right, *right * 0])
    )
    print(dict(zip(matching.WEIGHTS, fitted.coef_[0].tolist(), strict=True)), fitted.intercept_)
    chances, idle = (sigmoid(s @ fitted.coef_[0] + fitted.intercept_) for s in (signs, unchecked))
    best = [np.argsort(-each)[: matching.KEPT] for each in chances]
    for least in (0.3, 0.4, 0.5, 0.6):
        ranked = [
            [(i[at], p[at] >= least) for at in b]
            for i, p, b in zip(ids, chances, best, strict=True)
        ]
        false = np.mean(idle.max(axis=1) >= least)
        print(least, match_scores(ranked, rows), f"; with no right check, {false:.1%} get one")


if __name__ == "__main__":
    public, models = (
        Path(sys.argv[1], "public"),
        Models(Cache(Path("cache"), Progress()), Progress()),
    )
    if "--tune" in sys.argv:
        tune_groups(public, models)
        tune_matches(public, models)
    else:
        report(public, models)
