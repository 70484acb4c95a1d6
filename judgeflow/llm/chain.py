"""A fallback chain: models to ask in turn."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from judgeflow.llm.model import Model
from judgeflow.llm.protocol import Failure, Paused
from judgeflow.records import Fallback

Answer = TypeVar("Answer")


@dataclass
class Chain:
    models: list[Model] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """The entries that cannot be used at all, and why."""

    async def first(
        self, attempt: Callable[[Model], Awaitable[Answer]], failures: list[Fallback]
    ) -> Answer | None:
        """The answer of the first model that has one. The others' reasons go into `failures`."""
        for model in self.models:
            try:
                return await attempt(model)
            except (Failure, Paused) as failure:
                if model.sender.load_error and model is self.models[0]:
                    raise model.sender.load_error from None
                failures.append(Fallback(model=model.name, reason=str(failure)))
                if isinstance(failure, Paused):
                    break
        return None
