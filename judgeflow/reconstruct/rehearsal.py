"""Task 2 in a dry run, which also counts the requests that wait on a reply that is not cached."""

from collections.abc import Callable
from contextlib import suppress

from judgeflow.llm.protocol import Paused
from judgeflow.reconstruct.judge import judge
from judgeflow.reconstruct.reconstructor import Reconstructor
from judgeflow.records import Candidate, Detection, Result

TYPICAL = "A sentence of about the length that a generator writes when it states a missing premise"


class Rehearsal(Reconstructor):
    async def reconstruct(
        self, detection: Detection, checkpoint: Callable[[Result], None] = lambda _: None
    ) -> Result:
        row = await super().reconstruct(detection, checkpoint)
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
