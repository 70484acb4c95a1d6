"""The few ways in which judgeflow does things at once."""

import asyncio
import gc
from collections import deque
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    Awaitable,
    Callable,
    Coroutine,
    Iterable,
    Iterator,
)
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any, Generic, TypeVar

In = TypeVar("In")
Out = TypeVar("Out")

# Local models take turns on one thread: each uses every core, and the event loop stays free.
MODELS = ThreadPoolExecutor(1, "judgeflow-models")
STRIDE = 4  # items that start together, and so tend to share their turns of the event loop
SETTLING_TURNS = 50  # of the event loop: unlike a pause, the same on a busy machine


async def on_model_thread(work: Callable[[In], Out], argument: In) -> Out:
    return await asyncio.get_running_loop().run_in_executor(MODELS, work, argument)


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Imports and waiting tasks make many objects and little garbage, which is slow to search."""
    before = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@seldom_collecting()
def block_on(job: Coroutine[Any, Any, Out]) -> Out:
    """Run `job` in a loop on another thread, so that a notebook's own loop is no obstacle."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(job)

    async def result() -> Out:
        return await task

    def drive() -> Out:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.run(result())

    with ThreadPoolExecutor(1, "judgeflow-loop") as thread:
        try:
            return thread.submit(drive).result()
        except KeyboardInterrupt:
            with suppress(RuntimeError):  # the loop has just closed
                loop.call_soon_threadsafe(task.cancel)
            raise


async def settle(jobs: Iterable[Awaitable[Out]]) -> list[Out]:
    """Like `gather`, but a failure waits for the others, whose replies are already paid for."""
    pending = list(jobs)
    if len(pending) == 1:
        return [await pending[0]]
    results = []
    for outcome in await asyncio.gather(*pending, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
        results.append(outcome)
    return results


async def in_order(
    work: Callable[[In], Coroutine[Any, Any, Out]], items: AsyncIterable[In], at_once: int
) -> AsyncGenerator[Out, None]:
    """Work on up to `at_once` items, each at its own pace, and yield in the items' order."""
    window: deque[asyncio.Task[Out]] = deque()
    started = count()
    try:
        async for item in items:
            window.append(asyncio.create_task(work(item)))
            if next(started) % STRIDE == 0:
                await asyncio.sleep(0)  # so that the first requests leave while more are prepared
            while window and (window[0].done() or len(window) >= at_once):
                yield await window.popleft()
        while window:
            yield await window.popleft()
    finally:
        for task in window:
            task.cancel()
        await asyncio.gather(*window, return_exceptions=True)


class Batcher(Generic[In, Out]):
    """Gathers the jobs of one batch, from whichever tasks, into one call of a local model."""

    def __init__(self, work: Callable[[list[In]], list[Out]]) -> None:
        self._work = work
        self._waiting: list[tuple[tuple[float, ...], str, In, asyncio.Future[Out]]] = []
        self._draining: asyncio.Task[None] | None = None

    async def submit(self, job: In, batch: str, order: tuple[float, ...]) -> Out:
        """The job with the lowest `order` goes next, with the rest of its batch."""
        future: asyncio.Future[Out] = asyncio.get_running_loop().create_future()
        self._waiting.append((order, batch, job, future))
        if not self._draining or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await future

    async def _drain(self) -> None:
        while self._waiting:
            for _ in range(SETTLING_TURNS):  # for the jobs that the last batch has unblocked
                await asyncio.sleep(0)
            self._waiting.sort(key=lambda each: each[0])
            first = self._waiting[0][1]
            jobs = {future: job for _, batch, job, future in self._waiting if batch == first}
            self._waiting = [each for each in self._waiting if each[1] != first]
            try:
                results = await on_model_thread(self._work, list(jobs.values()))
            except Exception as error:
                for future in jobs:
                    if not future.done():
                        future.set_exception(error)
            else:
                for future, result in zip(jobs, results, strict=True):
                    if not future.done():
                        future.set_result(result)
