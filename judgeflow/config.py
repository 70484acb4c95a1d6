"""`judgeflow.toml`, and every default, stated once."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from judgeflow.errors import UserError, explain
from judgeflow.files import Strict, read_toml

CONFIG = Path("judgeflow.toml")
LOCAL = "local"
DEFAULT_MAX_COST = 10.0
MAX_SAMPLES = 32

HOSTS: dict[str, dict[str, Any]] = {
    "openrouter": {"base_url": "https://openrouter.ai/api/v1", "max_n": 1},
    "deepinfra": {"base_url": "https://api.deepinfra.com/v1/openai"},
    "novita": {"base_url": "https://api.novita.ai/v3/openai", "max_n": 1},
    "groq": {"base_url": "https://api.groq.com/openai/v1", "max_n": 1, "concurrency": 4},
    "together": {"base_url": "https://api.together.ai/v1"},
    "openai": {"base_url": "https://api.openai.com/v1", "length_field": "max_completion_tokens"},
    "ollama": {
        "base_url": "http://localhost:11434/v1",
        "api_key_env": None,
        "max_n": 1,
        "concurrency": 4,
        "free": True,
    },
    "gemini": {
        "kind": "gemini",
        "base_url": "https://generativelanguage.googleapis.com",
        "max_n": 1,
        "options": {"thinking_config": {"thinking_level": "low"}},
    },
}
# The variables with which each SDK's users redirect that one host, and no other.
REDIRECTS = {"openai": "OPENAI_BASE_URL", "gemini": "GOOGLE_GEMINI_BASE_URL"}


def _model_name(name: str) -> str:
    if name != LOCAL and not all(name.partition(":")):
        raise ValueError(f"'{name}' is not a model: write provider:model, or local")
    return name


Models = Annotated[list[Annotated[str, AfterValidator(_model_name)]], Field(min_length=1)]
Samples = Annotated[int, Field(ge=0, le=MAX_SAMPLES)]
Temperature = Annotated[float, Field(ge=0, le=2)]


class ProviderConfig(Strict):
    kind: Literal["openai", "gemini"] = "openai"
    base_url: str
    api_key_env: str | None = None
    concurrency: PositiveInt = 16
    max_n: PositiveInt = 4
    timeout: PositiveFloat = 120
    length_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    free: bool = False
    options: dict[str, JsonValue] = {}

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must start with http:// or https:// and name a host")
        if "@" in parts.netloc or parts.query:
            raise ValueError("must hold no password or query; name a key with api_key_env")
        return url.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _no_pasted_key(cls, name: str | None) -> str | None:
        if name and not (name.isidentifier() and (name.isupper() or name in os.environ)):
            raise ValueError("must be the name of an environment variable, such as LAB_KEY")
        return name or None

    @property
    def key(self) -> str:
        return os.environ.get(self.api_key_env or "", "").strip()

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc

    def output_cap(self, max_tokens: int) -> int:
        """Gemini always thinks, and spending the cap on that leaves no text."""
        return max(max_tokens, 4096) if self.kind == "gemini" else max_tokens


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
        merged = dict(tables)
        for name, host in HOSTS.items():
            host = {"api_key_env": f"{name.upper()}_API_KEY"} | host
            if url := os.environ.get(REDIRECTS.get(name, "")):
                host["base_url"] = url
            if isinstance(table := tables.get(name, {}), dict):
                merged[name] = host | table
        return merged

    @model_validator(mode="after")
    def _check(self) -> Self:
        for model in (*self.generator.models, *self.judge.models):
            if (provider := model.partition(":")[0]) not in (*self.providers, LOCAL):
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
    path: str | Path | None = None,
    generator: list[str] | None = None,
    judge: list[str] | None = None,
    max_cost: float | None = None,
) -> Config:
    """The named file, or `judgeflow.toml` if there is one, under the command's own choices."""
    settings: dict[str, Any] = {}
    if path or CONFIG.exists():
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
