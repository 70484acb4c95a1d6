"""Build a run's chains from the config."""

from functools import partial

from judgeflow.cache import Cache
from judgeflow.config import DEFAULT_MAX_COST, LOCAL, Config, Price
from judgeflow.errors import UserError
from judgeflow.llm.chain import Chain
from judgeflow.llm.cost import Budget, Meter, Usage
from judgeflow.llm.host import Host
from judgeflow.llm.local import LocalProvider
from judgeflow.llm.model import Model
from judgeflow.llm.prices import FREE, find_price
from judgeflow.llm.sender import Sender
from judgeflow.llm.weights import find_weights
from judgeflow.progress import Progress


class Roster:
    """The models of one run. Chains that name the same model or host share its state."""

    def __init__(
        self, config: Config, cache: Cache, progress: Progress, offline: bool, dry_run: bool
    ) -> None:
        self._config, self._cache, self._progress = config, cache, progress
        self._offline, self._dry_run = offline, dry_run
        self.budget = Budget(DEFAULT_MAX_COST if config.max_cost is None else config.max_cost)
        self._hosts: dict[str, Host] = {}
        self.models: dict[tuple[str, Host], Model] = {}

    def chain(self, role: str, names: list[str], local: Host | None = None) -> Chain:
        """`local` is what the bare name `local` means in this role, if not the local model."""
        chain = Chain()
        if self._offline and not any(name.partition(":")[0] == LOCAL for name in names):
            names = [*names, LOCAL]
        for name in dict.fromkeys(names):
            if reason := self._obstacle(name):
                chain.skipped[name] = reason
            else:
                host = local if local and name == LOCAL else self._host(name)
                chain.models.append(self._model(name, host))
        if not chain.models:
            reasons = "; ".join(f"{name}: {reason}" for name, reason in chain.skipped.items())
            raise UserError(f"No {role} can be used ({reasons})")
        return chain

    def usage(self) -> dict[str, Usage]:
        totals: dict[str, Usage] = {}
        for (name, _), model in self.models.items():
            totals[f"{name} (judge)" if name in totals else name] = model.usage
        return {name: usage for name, usage in totals.items() if usage.requests or usage.cached}

    async def close(self) -> None:
        for host in self._hosts.values():
            await host.close()

    def _obstacle(self, name: str) -> str | None:
        if not (provider := self._config.providers.get(name.partition(":")[0])):
            return None
        if self._offline:
            return "offline"
        if provider.api_key_env and not provider.key:
            return f"{provider.api_key_env} is not set"
        if not (provider.key.isascii() and provider.key.isprintable()):
            raise UserError(f"{provider.api_key_env} holds characters that no key has")
        return None

    def _host(self, name: str) -> Host:
        provider, _, model = name.partition(":")
        key = name if provider == LOCAL else provider
        if key not in self._hosts:
            if provider == LOCAL:
                weights = find_weights(model)
                self._hosts[key] = Host(partial(LocalProvider, weights), weights.identity())
            else:
                self._hosts[key] = Host.remote(self._config.providers[provider])
        return self._hosts[key]

    def _model(self, name: str, host: Host) -> Model:
        if (name, host) not in self.models:
            price = self._price(name) if host.config else FREE
            sender = Sender(name, host, Meter(name, price, self.budget), self._progress)
            self.models[name, host] = Model(sender, self._cache, self._dry_run)
        return self.models[name, host]

    def _price(self, name: str) -> Price | None:
        price = find_price(name, self._config)
        if price is None and self._config.max_cost is not None:
            raise UserError(
                f"{name} has no known price, so the cost cap cannot hold it. Give one in"
                f' judgeflow.toml, in dollars a million tokens: prices."{name}" ='
                " { input = 0.5, output = 1.5 }"
            )
        return price
