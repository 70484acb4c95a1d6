"""The flow: table of tweets, detect, then for each enthymeme generate and judge.

Each tweet goes through on its own, so no stage waits for the slowest tweet of the stage before.
Only a window of rows is in memory, however long the file.
"""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import aclosing
from itertools import count

from judgeflow.concurrency import in_order
from judgeflow.detect.labelling import Labeller
from judgeflow.llm.pacing import PRIORITY
from judgeflow.records import Detection, Tweet

WINDOW = 1000


async def flow(
    tweets: Iterable[Tweet],
    labeller: Labeller,
    finish: Callable[[Detection], Awaitable[Detection]],
    emit: Callable[[Detection], None],
) -> None:
    """`finish` does Task 2 for a row, and `emit` gets the rows in the input's order."""
    places = count()

    async def carry(detection: Detection) -> Detection:
        PRIORITY.set(next(places))
        return await finish(detection)

    async with (
        aclosing(labeller.label(tweets)) as detections,
        aclosing(in_order(carry, detections, WINDOW)) as rows,
    ):
        async for row in rows:
            emit(row)
