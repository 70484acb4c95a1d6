"""A provider's settings, and the providers that need no more than a key."""

import os
from contextlib import suppress
from ipaddress import ip_address
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import JsonValue, PositiveFloat, PositiveInt, field_validator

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
