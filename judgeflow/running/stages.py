"""Build the stages that the config names."""

from dataclasses import dataclass

from judgeflow.config import LOCAL, UNJUDGED, Config
from judgeflow.detect.chat_labeller import ChatLabeller
from judgeflow.errors import UserError
from judgeflow.examples import Examples
from judgeflow.llm.model import Model
from judgeflow.llm.roster import Roster
from judgeflow.reconstruct.candidates import Generator
from judgeflow.reconstruct.chat_judge import ChatJudge
from judgeflow.reconstruct.judge import Judge, NoJudge
from judgeflow.reconstruct.local_judge import LocalJudge, Scorer, measure_nothing
from judgeflow.reconstruct.prompts import Prompts


@dataclass(frozen=True)
class Task2:
    generators: list[Generator]
    judges: list[Judge]
    every_tweet: bool = False
    """No label gates the work or reaches a prompt."""


def task2(config: Config, prompts: Prompts, roster: Roster) -> Task2:
    def generator(model: Model) -> Generator:
        tuned_on = model.host.weights and model.host.weights.prompts
        return Generator(
            model, Prompts(config, tuned_on, prompts.examples) if tuned_on else prompts
        )

    names = roster.usable("generator", config.generator.models)
    generators = [generator(roster.model(name)) for name in names]
    return Task2(generators, judges(config, prompts, roster), config.all)


def judges(config: Config, prompts: Prompts, roster: Roster, as_given: bool = False) -> list[Judge]:
    def judge(name: str) -> Judge:
        if name == LOCAL:
            measure = measure_nothing if roster.mode == "dry run" else Scorer().measure
            return LocalJudge(roster.cache, measure, roster.models)
        if name == UNJUDGED:
            return NoJudge()
        return ChatJudge(roster.model(name), prompts, config.judge.orders, as_given)

    return [judge(name) for name in roster.usable("judge", config.judge.models)]


def chat_labeller(config: Config, roster: Roster, examples: Examples | None) -> ChatLabeller:
    """On the generator's chain, less the default adapter, which has only learned to write."""
    names = roster.usable("model for --detector llm", config.generator.models)
    if not (models := [roster.model(name) for name in names if name != LOCAL]):
        raise UserError(
            "--detector llm needs a hosted model in the generator's chain: set a key, such as"
            " OPENROUTER_API_KEY, and leave out --offline"
        )
    return ChatLabeller(models, config, examples)
