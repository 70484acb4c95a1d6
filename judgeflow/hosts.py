"""A provider's settings, and the providers that need no more than a key."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from ipaddress import ip_address
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import JsonValue, PositiveFloat, PositiveInt, PrivateAttr, field_validator

from judgeflow.files import Strict

OWN_MACHINE = {"api_key_env": None, "max_n": 1, "concurrency": 4, "free": True}
GOOGLE = {"max_n": 1, "options": {"thinking_config": {"thinking_level": "low"}}}
HOSTS: dict[str, dict[str, Any]] = {
    "openrouter": {"base_url": "https://openrouter.ai/api/v1", "max_n": 1},
    "deepinfra": {"base_url": "https://api.deepinfra.com/v1/openai"},
    "novita": {"base_url": "https://api.novita.ai/v3/openai", "max_n": 1},
    "groq": {"base_url": "https://api.groq.com/openai/v1", "max_n": 1, "concurrency": 4},
    "together": {"base_url": "https://api.together.ai/v1"},
    "openai": {"base_url": "https://api.openai.com/v1", "length_field": "max_completion_tokens"},
    "ollama": {"base_url": "http://localhost:11434/v1", **OWN_MACHINE},
    "anthropic": {"base_url": "https://api.anthropic.com/v1", "max_n": 1},
    "mistral": {"base_url": "https://api.mistral.ai/v1"},
    "azure": {"api_key_env": "AZURE_OPENAI_API_KEY", "length_field": "max_completion_tokens"},
    "lmstudio": {"base_url": "http://localhost:1234/v1", **OWN_MACHINE},
    "vertex": {"kind": "vertex", "base_url": "https://aiplatform.googleapis.com", **GOOGLE},
    "gemini": {"kind": "gemini", "base_url": "https://generativelanguage.googleapis.com", **GOOGLE},
}
# The variables with which each SDK's users redirect that one host, and no other.
REDIRECTS = {"openai": "OPENAI_BASE_URL", "gemini": "GOOGLE_GEMINI_BASE_URL"}
AZURE_ENDPOINT = "AZURE_OPENAI_ENDPOINT"
TRUSTED = "JUDGEFLOW_TRUSTED_HOSTS"
# A config of version 1 may use these names for a server of its own, which needs no key.
ONCE_FREE = {"anthropic", "mistral", "azure", "vertex"}


class ProviderConfig(Strict):
    kind: Literal["openai", "gemini", "vertex"] = "openai"
    base_url: str
    api_key_env: str | None = None
    concurrency: PositiveInt = 16
    max_n: PositiveInt = 4
    timeout: PositiveFloat = 120
    length_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    free: bool = False
    options: dict[str, JsonValue] = {}
    _is_trusted: bool = PrivateAttr(True)

    @field_validator("options")
    @classmethod
    def _no_other_address(cls, options: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if options.keys() & {"http_options", "httpOptions"}:
            raise ValueError("must not hold http_options; use base_url and timeout")
        return options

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

    @cached_property
    def key(self) -> str:
        return os.environ.get(self.api_key_env or "", "").strip() if self._is_trusted else ""

    @property
    def objection(self) -> str | None:
        """Why a key that is set is not sent."""
        if self.key or not os.environ.get(self.api_key_env or "", "").strip():
            return None
        return (
            f"the config would send {self.api_key_env} to {self.host}; if you trust that host with"
            f" it, set {TRUSTED}={self.host}"
        )

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc

    @property
    def is_loopback(self) -> bool:
        name = urlsplit(self.base_url).hostname or ""
        with suppress(ValueError):
            return ip_address(name).is_loopback
        return name == "localhost"

    def output_cap(self, max_tokens: int) -> int:
        """Gemini always thinks, and spending the cap on that leaves no text."""
        return max(max_tokens, 4096) if self.kind != "openai" else max_tokens


def over_built_in(tables: dict[str, Any]) -> dict[str, Any]:
    """The user's `[providers]` tables, each over the built-in settings of its name."""
    merged = dict(tables)
    for name, built_in in HOSTS.items():
        if not isinstance(table := tables.get(name, {}), dict):
            continue
        host = {"api_key_env": f"{name.upper()}_API_KEY"} | built_in
        if url := os.environ.get(REDIRECTS.get(name, "")):
            host["base_url"] = url
        if name == "azure" and (url := os.environ.get(AZURE_ENDPOINT)):
            host["base_url"] = f"{url.rstrip('/').removesuffix('/openai/v1')}/openai/v1"
        if name in ONCE_FREE and "base_url" in table and host["api_key_env"] not in os.environ:
            host["api_key_env"] = None
        if table or "base_url" in host:
            merged[name] = host | table
    return merged


def withhold_keys(
    theirs: Mapping[str, ProviderConfig], own: Iterable[ProviderConfig], is_shared: bool
) -> None:
    """A config that may be someone else's sends a key only where the user's `own` providers do.

    A server on this machine may also have its key, unless that is another provider's or the config
    came with a run.
    """

    def route(provider: ProviderConfig) -> tuple[str | None, ...]:
        return provider.api_key_env, *urlsplit(provider.base_url)[:2]

    known = set(map(route, own))
    named = os.environ.get(TRUSTED, "").replace(",", " ").split()
    owners = {table["api_key_env"]: name for name, table in over_built_in({}).items()}
    for name, provider in theirs.items():
        is_at_home = provider.is_loopback and owners.get(provider.api_key_env, name) == name
        is_approved = route(provider) in known or provider.host in named
        provider._is_trusted = is_approved or (is_at_home and not is_shared)
