"""Build the stages that the config names."""

from collections.abc import Callable
from dataclasses import dataclass

from judgeflow.config import LOCAL, UNJUDGED, Config
from judgeflow.detect.chat_labeller import ChatLabeller
from judgeflow.errors import UserError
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


def task2(config: Config, prompts: Prompts, roster: Roster, every_tweet: bool = False) -> Task2:
    def generator(model: Model) -> Generator:
        tuned_on = model.host.weights and model.host.weights.prompts
        return Generator(model, Prompts(config, tuned_on) if tuned_on else prompts)

    def chat_judge(name: str) -> Judge:
        return ChatJudge(roster.model(name), prompts, config.judge.orders)

    scorer = Scorer()
    measure = measure_nothing if roster.mode == "dry run" else scorer.measure
    built_in: dict[str, Callable[[str], Judge]] = {
        LOCAL: lambda _: LocalJudge(roster.cache, measure),
        UNJUDGED: lambda _: NoJudge(),
    }
    generators = roster.usable("generator", config.generator.models)
    judges = roster.usable("judge", config.judge.models)
    if judges[0] == LOCAL:
        roster.load_first.append(scorer.load)
    return Task2(
        [generator(roster.model(name)) for name in generators],
        [built_in.get(name, chat_judge)(name) for name in judges],
        every_tweet,
    )


def chat_labeller(config: Config, roster: Roster) -> ChatLabeller:
    """On the generator's chain, less the default adapter, which has only learned to write."""
    names = roster.usable("model for --detector llm", config.generator.models)
    if not (models := [roster.model(name) for name in names if name != LOCAL]):
        raise UserError(
            "--detector llm needs a hosted model in the generator's chain: set a key, such as"
            " OPENROUTER_API_KEY, and leave out --offline"
        )
    return ChatLabeller(models, config)
