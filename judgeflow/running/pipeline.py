"""The flow: detect, then for each enthymeme generate and judge.

Each tweet goes through on its own, so no stage waits for the slowest tweet of the stage before.
Only a window of rows is in memory, however long the file.
"""

from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import aclosing
from dataclasses import replace
from itertools import count

from judgeflow.concurrency import in_order
from judgeflow.corrections import Corrections
from judgeflow.detect.labelling import Labeller
from judgeflow.llm.pacing import PRIORITY
from judgeflow.reconstruct.candidates import generate
from judgeflow.reconstruct.judge import judge
from judgeflow.records import ROLES, Argument, Detection, Result, Tweet
from judgeflow.running.assembly import Round, assemble
from judgeflow.running.stages import Task2
from judgeflow.store.earlier import EarlierRows

WINDOW = 1000
ROUNDS = 2  # the second is for when every candidate contradicts the tweet

Checkpoint = Callable[[Detection, bool], None]
"""Sees a row before each stage, as an interruption would leave it; with True, after the last."""


async def flow(
    tweets: Iterable[Tweet],
    labeller: Labeller,
    task2: Task2 | None,
    corrections: Corrections,
    earlier: EarlierRows,
    checkpoint: Checkpoint,
) -> AsyncGenerator[Detection, None]:
    """The finished rows, in the input's order."""
    places = count()

    async def finish(row: Detection) -> Detection:
        PRIORITY.set(next(places))
        row = corrections.before_writing(row)
        if task2:
            row = earlier.next_if_settled(row) or await reconstruct(row, task2, checkpoint)
        row = corrections.apply(row)
        checkpoint(row, True)
        return row

    async with (
        aclosing(labeller.label(tweets)) as detections,
        aclosing(in_order(finish, detections, WINDOW)) as rows,
    ):
        async for row in rows:
            yield row


async def reconstruct(detection: Detection, task2: Task2, checkpoint: Checkpoint) -> Result:
    if not detection.text.strip() or not (task2.every_tweet or detection.label in ROLES):
        return Result(**dict(detection))
    role = None if task2.every_tweet else ROLES[detection.label]
    argument = Argument(detection.text, role, detection.scheme, detection.context)
    rounds: list[Round] = []
    checkpoint(assemble(detection, rounds), False)
    for _ in range(ROUNDS):
        drafts = await generate(task2.generators, argument, rounds[-1].used if rounds else {})
        latest = Round.after(rounds, drafts)
        if latest.needs_a_judge:
            checkpoint(assemble(detection, [*rounds, latest]), False)
            latest = replace(latest, verdicts=await judge(task2.judges, argument, latest.draft))
        rounds.append(latest)
        if not latest.all_contradict:
            break
    return assemble(detection, rounds)
