"""The lines that open a run: which models it will use, and where the tweets will go."""

from collections.abc import Iterator

from judgeflow.llm.prices import ASSUMED
from judgeflow.llm.roster import Roster
from judgeflow.local.weights import BUNDLED
from judgeflow.reconstruct.candidates import Generator
from judgeflow.running.stages import Task2


def opening_lines(task2: Task2 | None, roster: Roster) -> Iterator[str]:
    if not roster.models:
        return
    if task2:
        yield f"Generator: {', then '.join(map(_describe, task2.generators))}"
        yield f"Judge: {', then '.join(judge.description for judge in task2.judges)}"
    if obstacles := [each for each in dict.fromkeys(roster.skipped.values()) if each != "offline"]:
        unset = ", ".join(reason.removesuffix(" is not set") for reason in obstacles)
        yield f"Skipped the models whose key is not set: {unset}"

    for name in roster.models:
        if obstacle := roster.obstacle(name):
            yield f"{name} answers from the cache alone: {obstacle}"

    models = [model for name, model in roster.models.items() if not roster.obstacle(name)]
    if hosts := dict.fromkeys(model.host.config.host for model in models if model.host.config):
        yield f"Tweets are sent to {', '.join(hosts)}; spending stops at ${roster.budget.cap:g}"
    else:
        yield "Tweets stay on this machine"
    if unpriced := [model.name for model in models if model.usage.assumed_price]:
        yield (
            f"No price is known for {', '.join(unpriced)}, so ${ASSUMED.input:g} in and"
            f" ${ASSUMED.output:g} out a million tokens is assumed; set it under [prices]"
        )
    if task2:
        yield _own_work([j.name for j in task2.judges], [g.name for g in task2.generators])


def _own_work(judges: list[str], generators: list[str]) -> str:
    def same(one: str, other: str) -> bool:
        first, second = (name.partition(":")[2].split("/")[-1].lower() for name in (one, other))
        return bool(first) and first == second

    if same(judges[0], generators[0]):
        return f"{judges[0]} will judge its own candidates, which it may favour"
    if own := [judge for judge in judges if any(same(judge, each) for each in generators)]:
        return f"After a fallback, {own[0]} may judge its own candidates"
    return "No model judges its own candidates"


def _describe(generator: Generator) -> str:
    if not (weights := generator.model.host.weights):
        return generator.name
    caveat = ": an Open run; see `judgeflow finetune`" if weights.adapter == BUNDLED else ""
    return f"{generator.name} ({weights.describe()}{caveat})"
