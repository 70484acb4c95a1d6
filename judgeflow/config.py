"""`judgeflow.toml`, and every default, stated once."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveInt,
    PrivateAttr,
    field_validator,
    model_validator,
)

from judgeflow.errors import UserError
from judgeflow.files import Strict, read_toml, validated
from judgeflow.hosts import AZURE_ENDPOINT, ProviderConfig, over_built_in, withhold_keys
from judgeflow.overrides import merged

CONFIG = Path("judgeflow.toml")
LOCAL = "local"
UNJUDGED = "none"
DEFAULT_MAX_COST = 10.0
MAX_SAMPLES = 32


def _model_name(name: str) -> str:
    if name not in (LOCAL, UNJUDGED) and not all(name.partition(":")):
        raise ValueError(f"'{name}' is not a model: write provider:model, or local")
    return name


Models = Annotated[
    list[Annotated[str, AfterValidator(_model_name)]],
    BeforeValidator(lambda names: [names] if isinstance(names, str) else names),
    Field(min_length=1),
]
Samples = Annotated[int, Field(ge=0, le=MAX_SAMPLES)]
Temperature = Annotated[float, Field(ge=0, le=2)]


class Price(Strict):
    """Dollars a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat


class GeneratorConfig(Strict):
    models: Models = [
        "openrouter:meta-llama/llama-3.3-70b-instruct",
        "deepinfra:meta-llama/Llama-3.3-70B-Instruct-Turbo",
        "groq:openai/gpt-oss-120b",
        "gemini:gemini-3.8-flash",
        LOCAL,
    ]
    scheme_samples: Samples = 4
    scheme_temperature: Temperature = 0.7
    plain_samples: Samples = 4
    plain_temperature: Temperature = 0.3
    min_words: PositiveInt = 6
    max_words: PositiveInt = 35
    max_tokens: PositiveInt = 1024  # a sentence is short, but a reasoning model thinks first

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.scheme_samples + self.plain_samples:
            raise ValueError("scheme_samples and plain_samples cannot both be 0")
        if self.min_words > self.max_words:
            raise ValueError("min_words is above max_words")
        return self


class JudgeConfig(Strict):
    models: Models = [
        "gemini:gemini-3.8-flash",
        "openrouter:openai/gpt-oss-120b",
        "groq:openai/gpt-oss-120b",
        LOCAL,
    ]
    orders: Literal[1, 2] = 1
    max_tokens: PositiveInt = 4096


class Config(Strict):
    format: Literal[1] = 1
    generator: GeneratorConfig = GeneratorConfig()
    judge: JudgeConfig = JudgeConfig()
    providers: dict[str, ProviderConfig] = Field(default={}, validate_default=True)
    prices: dict[str, Price] = {}
    max_cost: NonNegativeFloat | None = None
    cache: Path = Path("cache")
    prompts: Path = Path("prompts")
    schemes: Path = Path("walton_schemes")
    detector: str | None = None
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    seed: int = Field(default=0, ge=0, le=2**32)
    examples: Path | None = None
    example_count: int = Field(default=4, ge=1, le=50)
    offline: bool = False
    all: bool = False
    limit: PositiveInt | None = None
    text_column: str | None = None
    id_column: str | None = None
    repeat: bool = False
    """The file is a run's `settings/judgeflow.toml`, perhaps from someone else."""
    _home: Path | None = PrivateAttr(None)
    _overridden: frozenset[str] = PrivateAttr(frozenset())

    @property
    def home(self) -> Path | None:
        """The `settings/` of the run that is being repeated."""
        return self._home

    @property
    def keeps_detector(self) -> bool:
        return "detector" not in self._overridden

    @field_validator("providers", mode="before")
    @classmethod
    def _over_built_in_hosts(cls, tables: Any) -> Any:
        if not isinstance(tables, dict):
            return tables
        if LOCAL in tables:
            raise ValueError("the name 'local' is taken; call your server something else")
        return over_built_in(tables)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for model in (*self.generator.models, *(m for m in self.judge.models if m != UNJUDGED)):
            if (provider := model.partition(":")[0]) not in (*self.providers, LOCAL):
                if provider == "azure":
                    raise ValueError(f"for '{model}', set {AZURE_ENDPOINT} to your resource's URL")
                raise ValueError(
                    f"unknown provider '{provider}' in '{model}': use {', '.join(self.providers)}"
                    f" or local, or add a [providers.{provider}] table"
                )
        for name in self.model_fields_set & {"prompts", "schemes"}:
            folder = getattr(self, name)
            if folder != Config.model_fields[name].default and not folder.is_dir():
                raise ValueError(f"{name}: there is no folder {folder}")
        return self


def load_config(
    path: str | Path | Mapping[str, Any] | None = None, over: Mapping[str, Any] | None = None
) -> Config:
    """These settings, the named file, or else any `judgeflow.toml`, under the command's own."""
    over = over or {}
    if isinstance(path, Mapping) or not (path or CONFIG.exists()):
        return validated(merged(path if isinstance(path, Mapping) else {}, over), Config)
    file = Path(path or CONFIG)
    written = read_toml(file, Config)
    settings = written.model_dump(exclude_unset=True)
    if written.repeat:
        settings |= _beside(file, written)
    config = validated(merged(settings, over), Config)
    config._home, config._overridden = file.parent if written.repeat else None, frozenset(over)
    if written.repeat or not (CONFIG.exists() and file.samefile(CONFIG)):
        moved = {name for name, table in over.get("providers", {}).items() if "base_url" in table}
        theirs = {name: each for name, each in config.providers.items() if name not in moved}
        is_shared = written.repeat or file.resolve().parent.name == "settings"
        withhold_keys(theirs, _own_providers(), is_shared)
    return config


def _own_providers() -> list[ProviderConfig]:
    own = list(Config().providers.values())
    with suppress(UserError):
        if not (config := read_toml(CONFIG, Config)).repeat:
            own += config.providers.values()
    return own


def _beside(file: Path, written: Config) -> dict[str, Any]:
    """A run's settings reach no file outside their folder, and do not raise the spending cap."""
    home = file.parent.resolve()
    paths = {name: getattr(written, name) for name in ("prompts", "schemes", "examples")}
    paths = {name: home / path for name, path in paths.items() if path}
    for path in (*paths.values(), *home.rglob("*")):
        if not path.resolve().is_relative_to(home):
            raise UserError(f"{file} refers to {path.resolve()}, which is outside its folder")
    cap = DEFAULT_MAX_COST if written.max_cost is None else min(written.max_cost, DEFAULT_MAX_COST)
    return {name: path for name, path in paths.items() if name == "examples" or path.is_dir()} | {
        "max_cost": cap
    }
