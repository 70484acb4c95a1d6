"""Task 2 for one tweet: generate, then judge, each down its own chain."""

from collections.abc import Callable
from contextlib import suppress

from judgeflow.config import Config
from judgeflow.llm.chain import Roster
from judgeflow.llm.model import Model
from judgeflow.llm.protocol import Paused
from judgeflow.reconstruct.candidates import Generation
from judgeflow.reconstruct.judge import judge
from judgeflow.reconstruct.local_judge import local_judge
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.records import ROLES, Candidate, Detection, Judgement, Result, Role

TYPICAL = "A sentence of about the length that a generator writes when it states a missing premise"


class Reconstructor:
    def __init__(self, config: Config, prompts: Prompts, roster: Roster, every_tweet: bool) -> None:
        """With `every_tweet`, no label gates the work or reaches a prompt."""
        self._config, self._prompts, self._every_tweet = config, prompts, every_tweet
        self.generators = roster.chain("generator", config.generator.models)
        self.judges = roster.chain("judge", config.judge.models, local_judge())

    async def reconstruct(
        self, detection: Detection, checkpoint: Callable[[Result], None] = lambda _: None
    ) -> Result:
        """`checkpoint` sees the row before each stage, as an interruption would leave it."""
        row = Result(**dict(detection))
        if not row.text.strip() or not (self._every_tweet or row.label in ROLES):
            return row
        role = self._role(row)
        row.status = "unfinished"
        checkpoint(row)
        if not await self._generate(row, role):
            return row

        if len(row.candidates) == 1:
            row.judge = Judgement(model=None, rationale="The only candidate; no judge was asked.")
        else:
            checkpoint(row)
            orders = self._config.judge.orders
            row.judge = await self.judges.first(
                lambda model: judge(model, row, role, self._prompts, orders), row.fallbacks
            )
        if row.judge:
            for rank, candidate in enumerate(row.candidates, 1):
                candidate.rank = rank
            row.proposition = row.candidates[0].text
            row.status = "fallback" if row.fallbacks else "ok"
        return row

    async def rehearse(self, detection: Detection) -> Result:
        """For a dry run: also count the requests that wait on a reply that is not cached."""
        row = await self.reconstruct(detection)
        generators = {model.name: model for model in self.generators.models}
        generator = generators.get(row.fallbacks[-1].model) if row.fallbacks else None
        config, role = self._config.generator, self._role(row)
        samples = config.scheme_samples + config.plain_samples
        seen = sum(each.count for each in row.candidates) + len(row.rejected)
        if row.status != "unfinished" or not generator or (row.candidates and seen >= samples):
            return row
        if not row.scheme and not generator.has(self._prompts.choose_scheme(row.text)):
            scheme = next(iter(self._prompts.schemes))
            request = self._prompts.generate(row.text, role, scheme, config.scheme_temperature)
            with suppress(Paused):
                await generator.sample(request, range(config.scheme_samples), [])
        if samples > 1:
            stand_ins = [
                Candidate(text=f"{TYPICAL} {number}.", prompt="plain", temperature=0, model="")
                for number in range(samples)
            ]
            likely = row.model_copy(update={"candidates": stand_ins})
            with suppress(Paused):
                await judge(
                    self.judges.models[0], likely, role, self._prompts, self._config.judge.orders
                )
        return row

    def _role(self, row: Result) -> Role | None:
        return None if self._every_tweet else ROLES.get(row.label)

    async def _generate(self, row: Result, role: Role | None) -> bool:
        attempts: list[Generation] = []

        async def attempt(model: Model) -> Generation:
            attempts.append(Generation(model, row, role, self._prompts, self._config.generator))
            await attempts[-1].run()
            return attempts[-1]

        finished = await self.generators.first(attempt, row.fallbacks)
        kept = finished or max(attempts, key=lambda each: len(each.candidates))
        row.scheme, row.candidates = kept.scheme, kept.candidates
        return finished is not None
