"""Try each entry of each chain with one small request, shaped like a run's."""

from collections.abc import AsyncIterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from judgeflow.cache import Cache
from judgeflow.concurrency import block_on
from judgeflow.config import Config
from judgeflow.llm.model import Model
from judgeflow.llm.protocol import Declined, Failure, Paused
from judgeflow.llm.roster import Roster
from judgeflow.progress import SILENT
from judgeflow.reconstruct.judge import judge
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.reconstruct.reconstructor import Reconstructor
from judgeflow.records import Candidate, Probabilities, Result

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
    prompts = Prompts(config)

    async def generate(model: Model) -> None:
        request = prompts.generate(TWEET, "premise", None, config.generator.plain_temperature)
        (sample,) = await model.sample(request, [0], [])
        if sample.finish != "stop":
            raise Declined("cut short" if sample.finish == "length" else f"blocked ({sample.text})")

    async def rank(model: Model) -> None:
        row = Result(
            id="", text=TWEET, label="implicit_premise", probabilities=Probabilities.of(0, 1, 0)
        )
        row.candidates = [
            Candidate(text=text, prompt="plain", temperature=0, model="") for text in CANDIDATES
        ]
        await judge(model, row, "premise", prompts, orders=1)

    # An empty cache, so that yesterday's answer cannot pass for today's.
    with TemporaryDirectory() as folder, closing(Cache(Path(folder))) as cache:
        roster = Roster(config, cache, SILENT, offline=False, dry_run=False)
        task2 = Reconstructor(config, prompts, roster, every_tweet=False)
        for role, chain, attempt in (
            ("generator", task2.generators, generate),
            ("judge", task2.judges, rank),
        ):
            usable = {model.name: model for model in chain.models}
            for name in getattr(config, role).models:
                if not (model := usable.get(name)):
                    yield Check(role, name, None, chain.skipped[name])
                    continue
                model.sender.retries = False
                try:
                    await attempt(model)
                except (Failure, Paused) as failure:
                    yield Check(role, name, False, str(failure))
                else:
                    yield Check(role, name, True, f"answered as {model.usage.served_by[-1]}")
        await roster.close()
