"""Have a hosted model put a group's claim into one sentence."""

from collections.abc import Sequence
from contextlib import closing

from judgeflow.concurrency import block_on, settle
from judgeflow.config import LOCAL, Config
from judgeflow.llm.chain import Attempt, in_turn
from judgeflow.llm.model import Model
from judgeflow.llm.protocol import Declined, Failure, Paused, Request
from judgeflow.llm.roster import Roster
from judgeflow.progress import Progress
from judgeflow.reconstruct.cleaning import fault, unwrap
from judgeflow.store.cache import Cache
from judgeflow.templates import Templates

SHOWN = 8  # of a group's sentences
SYSTEM = "You summarise claims for fact-checkers. Reporting a claim does not endorse it."

Name = tuple[str, str]
"""A sentence, and the model that wrote it."""


def write_names(
    groups: Sequence[Sequence[str]], config: Config, progress: Progress
) -> list[Name | None]:
    """On the hosted models of the generator's chain. Without one, nothing is sent."""
    return block_on(_write_names(groups, config, progress)) if groups else []


async def _write_names(
    groups: Sequence[Sequence[str]], config: Config, progress: Progress
) -> list[Name | None]:
    with closing(Cache(config.cache, progress)) as cache:
        roster = Roster(config, cache, progress)
        hosted = [name for name in config.generator.models if name.partition(":")[0] != LOCAL]
        if not (models := [roster.model(name) for name in hosted if not roster.obstacle(name)]):
            return [None] * len(groups)
        hosts = ", ".join({model.host.config.host: None for model in models if model.host.config})
        progress.note(
            f"To name the groups, their sentences are sent to {hosts}; --offline does not"
        )
        templates = Templates(["name_claim.j2"], config.prompts)

        async def name(sentences: Sequence[str]) -> Name | None:
            user = templates.render("name_claim.j2", sentences=list(sentences[:SHOWN]))
            request = Request(SYSTEM, user, 0.0, config.generator.max_tokens)
            last = (await in_turn(models, lambda model: _ask(model, request, config)))[-1]
            return (last.value, last.model) if last.value else None

        try:
            names = await settle(map(name, groups))
        finally:
            await roster.close()
        if unnamed := names.count(None):
            why = roster.budget.stopped or "no model gave a name"
            progress.warn(f"{unnamed:,} groups keep one of their own sentences, as {why}")
        progress.note(f"The names cost ${roster.budget.spent:.4f}")
        return names


async def _ask(model: Model, request: Request, config: Config) -> Attempt[str | None]:
    try:
        (sample,) = await model.sample(request, [0])
    except (Failure, Paused) as failure:
        return Attempt(model.name, None, failure=failure)
    sentence = unwrap(sample.text) if sample.finish == "stop" else ""
    if reason := fault(sentence, "", 2, config.generator.max_words):
        return Attempt(model.name, None, failure=Declined(reason))
    return Attempt(model.name, sentence)
