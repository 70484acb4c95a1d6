"""Spread a detector over an existing Dask cluster."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache

from judgeflow.detect.detector import Detector, Prediction
from judgeflow.detect.labelling import LocalLabeller
from judgeflow.errors import UserError, require

CHUNKS_A_WORKER = 3
ONE_AT_A_TIME = threading.Lock()  # a worker's threads share one detector, which uses every core


@lru_cache(maxsize=1)
def _load(choice: str, expected: str) -> Detector:
    detector = Detector(choice)
    if detector.id != expected:
        raise UserError(f"A Dask worker has another detector as {choice}; give all the same one")
    return detector


def predict_on_worker(choice: str, expected: str, texts: list[str]) -> list[Prediction]:
    import torch
    from dask.system import CPU_COUNT

    with ONE_AT_A_TIME:
        torch.set_num_threads(CPU_COUNT)  # Dask starts a worker with OMP_NUM_THREADS=1
        return _load(choice, expected).predict(texts)


@asynccontextmanager
async def on_cluster(labeller: LocalLabeller, address: str) -> AsyncIterator[None]:
    """While this is open, the labeller's chunks go to the workers. Dask redoes a lost one."""
    require("distributed", "dask", "--dask")
    from distributed import Client

    detector = labeller.detector
    choice = "starter" if detector.is_starter else str(detector.folder.resolve())
    try:
        client = await Client(address, asynchronous=True, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {address}") from error

    async def predict(texts: list[str]) -> list[Prediction]:
        return list(await client.submit(predict_on_worker, choice, detector.id, texts, pure=False))

    async with client:
        labeller.predict = predict
        labeller.chunks_at_once = CHUNKS_A_WORKER * max(2, len(await client.nthreads()))
        yield
