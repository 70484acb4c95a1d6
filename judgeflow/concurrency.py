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
from os.path import commonprefix
from typing import Any, Generic, TypeVar

In = TypeVar("In")
Out = TypeVar("Out")

# Local models take turns on one thread: each uses every core, and the event loop stays free.
MODELS = ThreadPoolExecutor(1, "judgeflow-models")
STRIDE = 4  # items that start together, and so tend to share their turns of the event loop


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
    """Gathers jobs from many tasks into batches for a local model."""

    def __init__(self, work: Callable[[list[In]], list[Out]], size: int) -> None:
        self._work, self._size = work, size
        self._waiting: list[tuple[str, In, asyncio.Future[Out]]] = []
        self._draining: asyncio.Task[None] | None = None

    async def submit(self, job: In, like: str = "") -> Out:
        """The oldest job goes next, with the jobs whose `like` begins most like its own."""
        future: asyncio.Future[Out] = asyncio.get_running_loop().create_future()
        self._waiting.append((like, job, future))
        if not self._draining or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await future

    async def _drain(self) -> None:
        while self._waiting:
            await asyncio.sleep(0.02)  # for the jobs that the last batch has unblocked
            oldest = self._waiting[0][0]
            alike = sorted(self._waiting, key=lambda each: -len(commonprefix([oldest, each[0]])))
            futures = {future: job for _, job, future in alike[: self._size]}
            self._waiting = [each for each in self._waiting if each[2] not in futures]
            try:
                results = await on_model_thread(self._work, list(futures.values()))
            except Exception as error:
                for future in futures:
                    if not future.done():
                        future.set_exception(error)
            else:
                for future, result in zip(futures, results, strict=True):
                    if not future.done():
                        future.set_result(result)
