"""Build a run's models from the config."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Literal

from judgeflow.config import DEFAULT_MAX_COST, LOCAL, Config
from judgeflow.errors import UserError
from judgeflow.llm.cost import Budget, Meter
from judgeflow.llm.dry_run import DrySender
from judgeflow.llm.host import Host
from judgeflow.llm.local import LocalProvider
from judgeflow.llm.model import Model
from judgeflow.llm.prices import ASSUMED, FREE, find_price
from judgeflow.llm.sender import LiveSender, NoSender, Sender
from judgeflow.local.weights import Weights, find_weights
from judgeflow.progress import Progress
from judgeflow.records import Usage
from judgeflow.store.cache import Cache

Mode = Literal["live", "one attempt", "dry run"]


class Roster:
    """The models of one run. Chains that name the same model or host share its state."""

    def __init__(
        self,
        config: Config,
        cache: Cache,
        progress: Progress,
        mode: Mode = "live",
        pinned: Mapping[str, Weights] | None = None,
    ) -> None:
        """`pinned` is what local models' names stood for in a run that is being repeated."""
        self._config, self.cache, self._progress = config, cache, progress
        self._pinned, self.mode = pinned or {}, mode
        self.budget = Budget(DEFAULT_MAX_COST if config.max_cost is None else config.max_cost)
        self._hosts: dict[str, Host] = {}
        self.models: dict[str, Model] = {}
        self.skipped: dict[str, str] = {}
        """The entries that cannot be used at all, and why."""

    def usable(self, role: str, names: Iterable[str]) -> list[str]:
        """The entries of a chain that can be used. In a repeated run, the cache serves the rest."""
        chain = {name: None if self._config.repeat else self.obstacle(name) for name in names}
        self.skipped |= {name: reason for name, reason in chain.items() if reason}
        if usable := [name for name, reason in chain.items() if not reason]:
            return usable
        if self._config.offline:
            return [LOCAL]
        reasons = "; ".join(f"{name}: {reason}" for name, reason in chain.items())
        raise UserError(f"No {role} can be used ({reasons})")

    def model(self, name: str) -> Model:
        if name not in self.models:
            host = self._host(name)
            price = find_price(name, self._config) if host.config else FREE
            meter = Meter(name, price or ASSUMED, not price, self.budget)
            sender: Sender = DrySender(host, meter)
            if obstacle := self.obstacle(name):
                sender = NoSender(host, meter, obstacle)
            elif self.mode != "dry run":
                sender = LiveSender(name, host, meter, self._progress, self.mode == "live")
            self.models[name] = Model(name, sender, self.cache)
        return self.models[name]

    def usage(self) -> dict[str, Usage]:
        used = {name: model.usage for name, model in self.models.items()}
        return {name: usage for name, usage in used.items() if usage.requests or usage.cached}

    async def close(self) -> None:
        for host in self._hosts.values():
            await host.close()

    def obstacle(self, name: str) -> str | None:
        if not (provider := self._config.providers.get(name.partition(":")[0])):
            return None
        if self._config.offline:
            return "offline"
        if provider.objection and not self._config.repeat:
            raise UserError(f"For {name}, {provider.objection}")
        if provider.api_key_env and not provider.key:
            return provider.objection or f"{provider.api_key_env} is not set"
        if not (provider.key.isascii() and provider.key.isprintable()):
            raise UserError(f"{provider.api_key_env} holds characters that no key has")
        return None

    def _host(self, name: str) -> Host:
        provider, _, model = name.partition(":")
        key = name if provider == LOCAL else provider
        if key not in self._hosts:
            if provider == LOCAL:
                weights = self._pinned.get(name) or find_weights(model)
                connect = partial(LocalProvider, weights)
                self._hosts[key] = Host(connect, weights.identity(), weights=weights)
            else:
                self._hosts[key] = Host.remote(self._config.providers[provider])
        return self._hosts[key]
