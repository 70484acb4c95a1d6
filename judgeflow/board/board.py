"""From finished runs to ranked claims."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from judgeflow.board import ranking
from judgeflow.board.checks import read_checks
from judgeflow.board.grouping import Groups
from judgeflow.board.matching import Query, find_leads
from judgeflow.board.models import Models
from judgeflow.board.naming import write_names
from judgeflow.board.outputs import check_output
from judgeflow.board.publishing import FILES, Board, publish
from judgeflow.board.records import PERSON, Claim
from judgeflow.board.sources import Post, read_sources
from judgeflow.concurrency import seldom_collecting
from judgeflow.config import Config
from judgeflow.posts.rows import Columns
from judgeflow.progress import Progress
from judgeflow.store.cache import Cache

MOST_NAMED = 50  # of the best groups, by a hosted model
MATCHED = 3  # of a group's posts, against the fact-checks
LEADS, WORTH_SHOWING = 3, 0.1


@dataclass(frozen=True)
class Ranked:
    group: int
    posts: list[Post]
    claim: Claim


@seldom_collecting()
def make_board(
    sources: Sequence[Path],
    since: Sequence[Path],
    check_files: Sequence[Path],
    output: Path | None,
    config: Config,
    progress: Progress,
) -> list[Claim]:
    if output:
        check_output(output, FILES, [*sources, *since, *check_files])
    columns = Columns(config.text_column, config.id_column)
    posts, earlier = (read_sources(paths, columns, progress) for paths in (sources, since))
    checks = read_checks(check_files)
    saying: dict[str, list[Post]] = {}
    for post in posts:
        if post.proposition:
            saying.setdefault(_sentence(post), []).append(post)

    with closing(Cache(config.cache, progress)) as cache:
        models = Models(cache, progress)
        groups = Groups(sorted(saying), models)
        before = _counts_in(earlier, groups)
        ranked = [
            _rank(at, groups, saying, before[at], len(since)) for at in range(len(groups.members))
        ]
        ranked.sort(key=lambda each: (-each.claim.score, -each.claim.count, each.claim.claim))
        ranked[:MOST_NAMED] = _named(ranked[:MOST_NAMED], groups, config, progress)
        ids = {each.group: f"c{rank}" for rank, each in enumerate(ranked, 1)}
        opposes: dict[int, list[str]] = {group: [] for group in ids}
        for one, other in groups.opposites(list(ids)):
            opposes[one].append(ids[other])
        queries = [Query.of(each.posts[:MATCHED]) for each in ranked]
        leads = find_leads(queries, checks, models)

    claims = [
        each.claim.model_copy(
            update={
                "id": ids[each.group],
                "opposes": sorted(opposes[each.group], key=lambda id: int(id[1:])),
                "checks": [lead for lead in found[:LEADS] if lead.score >= WORTH_SHOWING],
            }
        )
        for each, found in zip(ranked, leads, strict=True)
    ]
    if output:
        publish(Board(claims, posts, sources, bool(since), bool(checks)), output, progress)
    return claims


def _sentence(post: Post) -> str:
    return " ".join(post.proposition.split())


def _counts_in(earlier: Sequence[Post], groups: Groups) -> Counter[int | None]:
    said = Counter(_sentence(post) for post in earlier if post.proposition)
    known = {groups.sentences[at]: g for g, members in enumerate(groups.members) for at in members}
    others = sorted(said.keys() - known.keys())
    placed = known | dict(zip(others, groups.place(others), strict=True))
    return Counter(placed[sentence] for sentence in said.elements())


def _rank(
    group: int, groups: Groups, saying: dict[str, list[Post]], before: int, periods: int
) -> Ranked:
    members = groups.members[group]
    posts = [post for at in members for post in saying[groups.sentences[at]]]
    posts.sort(key=lambda post: (bool(post.doubts), not post.corrected))
    count, reach, trend = (
        len(posts),
        ranking.reach(posts),
        ranking.trend(len(posts), before, periods),
    )
    checkable = round(float(groups.readings.checkable[members].mean()), 3)
    factors = ranking.factors(count, reach, checkable, trend, is_doubted=bool(posts[0].doubts))
    first = posts[0]
    is_rewritten = first.corrected and first.proposition != first.model_proposition
    claim = Claim(
        id="",
        claim=first.proposition,
        posts=[post.id for post in posts],
        count=count,
        reach=reach,
        checkable=checkable,
        before=before,
        trend=trend,
        opposes=[],
        checks=[],
        score=round(math.prod(factors.values()), 3),
        factors={name: round(factor, 3) for name, factor in factors.items()},
        doubted=[post.id for post in posts if post.doubts],
        named_by=PERSON if is_rewritten else first.writer or None,
    )
    return Ranked(group, posts, claim)


def _named(
    ranked: list[Ranked], groups: Groups, config: Config, progress: Progress
) -> list[Ranked]:
    """A hosted model's sentence stands if it would itself join the group. A person's stays."""
    wanted = {
        each.group: sentences
        for each in ranked
        if len(sentences := list({_sentence(p): 0 for p in each.posts if not p.doubts})) > 1
        and not each.posts[0].corrected
    }
    written = zip(wanted, write_names(list(wanted.values()), config, progress), strict=True)
    names = {group: name for group, name in written if name}
    joined = set(groups.place([sentence for sentence, _ in names.values()], list(names)))

    def renamed(each: Ranked) -> Ranked:
        fields = dict(zip(("claim", "named_by"), names[each.group], strict=True))
        return replace(each, claim=each.claim.model_copy(update=fields))

    return [renamed(each) if each.group in joined else each for each in ranked]
