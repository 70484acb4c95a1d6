"""Try each entry of each chain with one small request, shaped like a run's."""

from collections.abc import AsyncIterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from judgeflow.concurrency import block_on
from judgeflow.config import Config
from judgeflow.llm.protocol import Declined, Failure, Paused
from judgeflow.llm.roster import Roster
from judgeflow.progress import SILENT
from judgeflow.reconstruct.candidates import Generator
from judgeflow.reconstruct.judge import Judge
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.records import Argument, Candidate
from judgeflow.running import stages
from judgeflow.store.cache import Cache

TWEET = "The council shut the library to save money, so it cannot care about children."
CANDIDATES = (
    "A council that cared about children would keep the library.",
    "Libraries cost money.",
)


@dataclass(frozen=True)
class Check:
    role: str
    model: str
    works: bool | None
    """None for an entry that a run would skip."""
    detail: str


def check_chains(config: Config) -> list[Check]:
    async def collect() -> list[Check]:
        return [check async for check in _checks(config)]

    return block_on(collect())


async def _checks(config: Config) -> AsyncIterator[Check]:
    # An empty cache, so that yesterday's answer cannot pass for today's.
    with TemporaryDirectory() as folder, closing(Cache(Path(folder))) as cache:
        roster = Roster(config, cache, SILENT, "one attempt")
        task2 = stages.task2(config, Prompts(config), roster)
        trials = {("generator", each.name): _write(each) for each in task2.generators}
        trials |= {("judge", each.name): _rank(each) for each in task2.judges}
        for role in ("generator", "judge"):
            for name in dict.fromkeys(getattr(config, role).models):
                if name in roster.skipped:
                    yield Check(role, name, None, roster.skipped[name])
                elif failure := await trials[role, name]:
                    yield Check(role, name, False, str(failure))
                else:
                    served_by = roster.models[name].usage.served_by if ":" in name else []
                    yield Check(role, name, True, " as ".join(["answered", *served_by[-1:]]))
        await roster.close()


async def _write(generator: Generator) -> Exception | None:
    prompts = generator.prompts
    request = prompts.generate(Argument(TWEET, "premise"), prompts.generator.plain_temperature)
    try:
        (sample,) = await generator.model.sample(request, [0])
    except (Failure, Paused) as failure:
        return failure
    if sample.finish == "stop":
        return None
    return Declined("cut short" if sample.finish == "length" else f"blocked ({sample.text})")


async def _rank(judge: Judge) -> Exception | None:
    candidates = (Candidate(text=t, prompt="plain", temperature=0, model="") for t in CANDIDATES)
    return (await judge.rank(Argument(TWEET, "premise"), tuple(candidates))).failure
