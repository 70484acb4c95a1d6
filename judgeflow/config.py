"""`judgeflow.toml`, and every default, stated once."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from judgeflow.errors import UserError, explain
from judgeflow.files import Strict, read_toml
from judgeflow.hosts import AZURE_ENDPOINT, ProviderConfig, over_built_in

CONFIG = Path("judgeflow.toml")
LOCAL = "local"
UNJUDGED = "none"
DEFAULT_MAX_COST = 10.0
MAX_SAMPLES = 32


def _model_name(name: str) -> str:
    if name not in (LOCAL, UNJUDGED) and not all(name.partition(":")):
        raise ValueError(f"'{name}' is not a model: write provider:model, or local")
    return name


Models = Annotated[list[Annotated[str, AfterValidator(_model_name)]], Field(min_length=1)]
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
    path: str | Path | Mapping[str, Any] | None = None,
    generator: list[str] | None = None,
    judge: list[str] | None = None,
    max_cost: float | None = None,
) -> Config:
    """These settings, the named file, or else any `judgeflow.toml`, under the command's own."""
    settings: dict[str, Any] = {}
    if isinstance(path, Mapping):
        settings = deepcopy(dict(path))
    elif path or CONFIG.exists():
        settings = read_toml(Path(path or CONFIG), Config).model_dump(exclude_unset=True)
    for role, models in (("generator", generator), ("judge", judge)):
        if models:
            settings.setdefault(role, {})["models"] = models
    if max_cost is not None:
        settings["max_cost"] = max_cost
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        raise UserError(explain(error)) from None
