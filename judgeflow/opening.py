"""The lines that open a run: which models it will use, and where the tweets will go."""

from collections.abc import Iterator

from judgeflow.config import LOCAL
from judgeflow.llm.chain import Chain
from judgeflow.llm.weights import BUNDLED, find_weights


def opening_lines(generators: Chain, judges: Chain, cap: float) -> Iterator[str]:
    for role, chain in (("Generator", generators), ("Judge", judges)):
        names = [_describe(model.name, role) for model in chain.models]
        yield f"{role}: {', then '.join(names)}"
    obstacles = dict.fromkeys((generators.skipped | judges.skipped).values())
    obstacles.pop("offline", None)
    if obstacles:
        unset = ", ".join(reason.removesuffix(" is not set") for reason in obstacles)
        yield f"Skipped the models whose key is not set: {unset}"

    senders = [model.sender for model in generators.models + judges.models]
    hosts = dict.fromkeys(sender.host.config.host for sender in senders if sender.host.config)
    if hosts:
        yield f"Tweets are sent to {', '.join(hosts)}; spending stops at ${cap:g}"
    else:
        yield "Tweets stay on this machine"
    if unpriced := dict.fromkeys(sender.name for sender in senders if not sender.meter.price):
        yield f"No price is known for {', '.join(unpriced)}, so the cap does not count that"

    def same(one: str, other: str) -> bool:
        first, second = (name.partition(":")[2].split("/")[-1].lower() for name in (one, other))
        return bool(first) and first == second

    own = [
        (judge, generator)
        for judge in judges.models
        for generator in generators.models
        if same(judge.name, generator.name)
    ]
    if (judges.models[0], generators.models[0]) in own:
        yield f"{judges.models[0].name} will judge its own candidates, which it may favour"
    elif own:
        yield f"After a fallback, {own[0][0].name} may judge its own candidates"
    else:
        yield "No model judges its own candidates"


def _describe(name: str, role: str) -> str:
    if name != LOCAL:
        return name
    if role == "Judge":
        return "local (scores each candidate against the others and the tweet)"
    weights = find_weights()
    caveat = ": an Open run; see `judgeflow finetune`" if weights.adapter == BUNDLED else ""
    return f"local ({weights.describe()}{caveat})"
