"""The sender of a dry run: it counts what the cache lacks, and sends nothing."""

from collections.abc import Sequence

from judgeflow.config import MAX_SAMPLES
from judgeflow.llm.cost import Meter
from judgeflow.llm.host import Host
from judgeflow.llm.protocol import Paused, Reply, Request, Sample
from judgeflow.store.files import digest

TYPICAL = "This is about as long as the sentences that a model writes, when asked for number"


class DrySender:
    """Stand-in replies let the flow go on to the requests that real ones would lead to."""

    def __init__(self, host: Host, meter: Meter) -> None:
        self.host, self.meter = host, meter
        self.max_n = host.config.max_n if host.config else MAX_SAMPLES
        self._missed: set[str] = set()

    async def send(self, request: Request, indices: Sequence[int]) -> tuple[Reply, None]:
        if (miss := digest(request.user, request.temperature, indices[0])) not in self._missed:
            self._missed.add(miss)
            self.meter.estimate(request, len(indices))
        if request.schema:
            raise Paused("dry run")
        texts = [f"{TYPICAL} {miss[:6]}{index}." for index in indices]
        return Reply([Sample(next(iter(request.choices), text)) for text in texts], ""), None
