"""`judgeflow init`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from judgeflow.cli.terminal import say
from judgeflow.config import CONFIG, DEFAULT_MAX_COST, Config
from judgeflow.files import shipped
from judgeflow.hosts import HOSTS

TEMPLATE = """\
# judgeflow's settings. The commented lines show the defaults, or an example.
format = 1
# max_cost = {max_cost:g}  # dollars a run

# A model is "provider:model" or "local", and a list is a fallback chain.
# Built in: {hosts}.
# Most read their key from <NAME>_API_KEY. An entry whose key is not set is skipped.
[generator]
# models = {generators}
# scheme_samples = {generator.scheme_samples}
# scheme_temperature = {generator.scheme_temperature}
# plain_samples = {generator.plain_samples}
# plain_temperature = {generator.plain_temperature}

[judge]
# models = {judges}
# orders = {judge.orders}  # 2 also asks with the candidates reversed

# A server of your own, whose models are then "lab:<model>".
# [providers.lab]
# kind = "openai"
# base_url = "http://127.0.0.1:8000/v1"
# api_key_env = "LAB_KEY"  # a variable's name, never the key itself
# concurrency = 64
"""


def init(
    prompts: Annotated[bool, Option("--prompts", help="Also copy the prompts, to edit.")] = False,
    schemes: Annotated[bool, Option("--schemes", help="Also copy the schemes, to edit.")] = False,
) -> None:
    """Write a commented judgeflow.toml. Nothing is overwritten."""
    defaults = Config()
    files = {
        CONFIG: TEMPLATE.format(
            max_cost=DEFAULT_MAX_COST,
            hosts=", ".join(HOSTS),
            generator=defaults.generator,
            judge=defaults.judge,
            generators=json.dumps(defaults.generator.models),
            judges=json.dumps(defaults.judge.models),
        )
    }
    for wanted, folder in ((prompts, "prompts"), (schemes, "walton_schemes")):
        for path in sorted(shipped(folder).glob("*.*")) if wanted else ():
            files[Path(folder, path.name)] = path.read_text("utf-8")
    for path, text in files.items():
        if path.exists():
            say(f"Kept {path}, which exists")
        else:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, "utf-8")
            say(f"Wrote {path}")
