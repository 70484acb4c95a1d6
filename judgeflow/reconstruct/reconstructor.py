"""Task 2 for one tweet: generate, then judge, each down its own chain."""

from collections.abc import Callable

from judgeflow.config import Config
from judgeflow.llm.model import Model
from judgeflow.llm.roster import Roster
from judgeflow.reconstruct.candidates import Generation
from judgeflow.reconstruct.judge import judge
from judgeflow.reconstruct.local_judge import local_judge
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.records import ROLES, Detection, Judgement, Result, Role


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
