"""One provider, with the state that all its models share."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Self

from judgeflow.hosts import ProviderConfig
from judgeflow.llm.pacing import Pacer
from judgeflow.llm.protocol import Provider
from judgeflow.local.weights import Weights

LOCAL_QUEUE = 10**6  # a local model keeps its own queue, and must see all of a batch


class Host:
    def __init__(
        self,
        connect: Callable[[], Provider],
        identity: object,
        config: ProviderConfig | None = None,
        weights: Weights | None = None,
    ) -> None:
        """`identity` is whatever about the host shapes a reply. It has `config` or `weights`."""
        self._connect, self.identity, self.config = connect, identity, config
        self.weights = weights
        self.pacer = Pacer(config.concurrency) if config else Pacer(LOCAL_QUEUE, is_remote=False)
        self.off: str | None = None

    @classmethod
    def remote(cls, config: ProviderConfig) -> Self:
        identity = [config.kind, config.base_url, config.options]
        return cls(partial(_connect, config), identity, config)

    @cached_property
    def provider(self) -> Provider:
        """Made on first use, so that a cached run imports no SDK."""
        return self._connect()

    def redact(self, text: str) -> str:
        """Hosts quote keys back in their errors. A plain word is a dummy, and is left."""
        key = self.config.key if self.config else ""
        is_dummy = len(key) < (20 if key.isalpha() else 6)
        return text if is_dummy else text.replace(key, "[key]")

    async def close(self) -> None:
        if "provider" in vars(self):
            await self.provider.close()


def _connect(config: ProviderConfig) -> Provider:
    if config.kind != "openai":
        from judgeflow.llm.gemini import GeminiProvider

        return GeminiProvider(config)
    from judgeflow.llm.openai import OpenAIProvider

    return OpenAIProvider(config)
