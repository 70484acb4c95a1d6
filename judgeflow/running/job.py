"""Carry out a plan, and write it down."""

from collections.abc import Callable
from contextlib import AsyncExitStack, ExitStack, aclosing, closing
from datetime import UTC, datetime
from pathlib import Path

from judgeflow.concurrency import block_on
from judgeflow.detect.cluster import on_cluster
from judgeflow.detect.labelling import LocalLabeller
from judgeflow.records import Detection
from judgeflow.running.pipeline import flow
from judgeflow.running.plan import Plan
from judgeflow.running.writer import Writer, writing
from judgeflow.store.earlier import EarlierRows
from judgeflow.store.info import RunInfo
from judgeflow.store.ownership import Place, claim
from judgeflow.store.runs import LATEST, Latest

OnRow = Callable[[Detection], None]


def perform(plan: Plan, on_row: OnRow) -> tuple[RunInfo, Path | None]:
    """`on_row` gets the finished rows in the input's order. Returns the folder too, if any."""
    info, options = plan.info.model_copy(deep=True), plan.options
    with closing(plan.cache), ExitStack() as stack:
        for line in (f"Detector: {info.detector.description}", *info.notes):
            plan.progress.note(line)
        place = None
        if (options.output or info.input) and not options.dry_run:
            stem = Path(options.files[0].name.removesuffix(".gz")).stem if options.files else ""
            claimed = claim(options.output or stem, info, plan.posts, plan.cache, plan.progress)
            place = stack.enter_context(claimed)
        plan.progress.update("Tweets", 0, info.rows)
        block_on(_perform(plan, info, place, on_row))
    return info, place.folder if place else None


async def _perform(plan: Plan, info: RunInfo, place: Place | None, on_row: OnRow) -> None:
    writer: Writer | None = None
    done = 0
    earlier = EarlierRows(place.earlier if place else None, info, plan.cache)

    def checkpoint(row: Detection, is_last: bool) -> None:
        nonlocal done
        if writer:
            writer.checkpoint(row)
        if is_last:
            plan.progress.update("Tweets", done := done + 1, info.rows)

    async with AsyncExitStack() as stack:
        stack.callback(plan.cache.close)  # each thread has its own connection
        stack.push_async_callback(plan.roster.close)
        if plan.options.dask and isinstance(plan.labeller, LocalLabeller):
            await stack.enter_async_context(on_cluster(plan.labeller, plan.options.dask))
        if place:
            writer = stack.enter_context(writing(place, info, plan))
            plan.cache.put({LATEST: Latest(folder=place.folder.resolve())})
        await _detect_first(plan)
        rows = flow(plan.posts, plan.labeller, plan.task2, plan.corrections, earlier, checkpoint)
        async for row in await stack.enter_async_context(aclosing(rows)):
            if (kept := earlier.or_better(row)) is not row:
                row = plan.corrections.apply(kept)
            info.counts.add(row)
            if writer:
                writer.add(row)
            on_row(row)
        info.models = earlier.models | plan.roster.usage()
        info.cost = sum(usage.cost or 0 for usage in info.models.values())
        info.stopped = plan.roster.budget.stopped
        info.finished = datetime.now(UTC)
        info.seconds = round((info.finished - info.started).total_seconds(), 3)


async def _detect_first(plan: Plan) -> None:
    """Into the cache, so that the detector has left the memory before a local generator comes."""
    is_local = plan.task2 and plan.task2.generators[0].model.host.weights
    if is_local and isinstance(plan.labeller, LocalLabeller):
        done = 0
        async for _ in plan.labeller.label(plan.posts):
            plan.progress.update("Detecting", done := done + 1, plan.info.rows)
