"""Whether a model is worth asking just now, and telling the user once when it is not."""

from time import monotonic

from judgeflow.llm.host import Host
from judgeflow.llm.protocol import BadAccount, Failure, Unusable
from judgeflow.progress import Progress

REST_AFTER = 3  # requests in a row that used up their attempts
FIRST_REST = 10.0  # seconds
LONGEST_REST = 300.0


class Health:
    def __init__(self, name: str, host: Host, progress: Progress) -> None:
        self._name, self._host, self._progress = name, host, progress
        self._off: str | None = None
        self._failed_in_a_row = 0
        self._next_rest, self._rests_until, self._rest_reason = FIRST_REST, 0.0, ""
        self._told_of_limit = False

    def check(self) -> None:
        if reason := self._host.off or self._off:
            raise Unusable(reason)
        if monotonic() < self._rests_until:
            raise Failure(f"resting after repeated failures: {self._rest_reason}")

    def answered(self) -> None:
        self._failed_in_a_row, self._next_rest = 0, FIRST_REST

    def failed(self, reason: str) -> None:
        self._failed_in_a_row += 1
        if self._failed_in_a_row >= REST_AFTER and monotonic() >= self._rests_until:
            rest, self._next_rest = self._next_rest, min(2 * self._next_rest, LONGEST_REST)
            self._rests_until, self._rest_reason = monotonic() + rest, reason
            self._progress.warn(f"{self._name} keeps failing ({reason}); it rests {rest:.0f} s")

    def limited(self) -> None:
        if not self._told_of_limit:
            self._progress.note(f"{self._name} is rate limited; slowing down to its pace")
        self._told_of_limit = True

    def switch_off(self, failure: Unusable) -> Unusable:
        """Returns the failure that this and every later request gets."""
        config = self._host.config
        if not (self._host.off or self._off):
            self._off = str(failure)
            if config and isinstance(failure, BadAccount):
                self._host.off = self._off = (
                    f"{failure}; check {config.api_key_env or 'api_key_env'}"
                )
            if config:  # a local model's error is reported by the chain
                self._progress.warn(f"{self._name} is off for this run: {self._off}")
        return Unusable(self._host.off or self._off)
