"""Whether a model is worth asking just now, and telling the user once when it is not."""

from time import monotonic

from judgeflow.llm.host import Host
from judgeflow.llm.protocol import BadAccount, Failure, NotLoaded, Unusable
from judgeflow.progress import Progress

REST_AFTER = 3  # requests in a row that used up their attempts
FIRST_REST = 10.0  # seconds
LONGEST_REST = 300.0
PATIENCE = 120.0  # seconds without an answer, after which rows stop waiting


class Health:
    def __init__(self, name: str, host: Host, progress: Progress) -> None:
        self._name, self._host, self._progress = name, host, progress
        self._off: Unusable | None = None
        self._failed_in_a_row = 0
        self._next_rest, self._rests_until, self._rest_reason = FIRST_REST, 0.0, ""
        self._told_of_limit = self._waiting = False
        self._worked_at: float | None = None
        """When the latest request left that was answered."""
        self._silent_since: float | None = None

    def check(self) -> None:
        if self._host.off:
            raise Unusable(self._host.off)
        if self._off:
            raise type(self._off)(str(self._off))
        if monotonic() < self._rests_until:
            raise Failure(f"resting after repeated failures: {self._rest_reason}")

    def answered(self, sent: float) -> None:
        self._failed_in_a_row, self._next_rest = 0, FIRST_REST
        self._worked_at, self._silent_since = max(sent, self._worked_at or sent), None
        self._wait(None)

    def is_patient(self) -> bool:
        """Call on a failure. False once the model has answered nothing for too long."""
        self._silent_since = self._silent_since or monotonic()
        return monotonic() - self._silent_since < PATIENCE

    def is_briefly_down(self, since: float) -> bool:
        """It has been answering, but no request that left after `since`."""
        return self._worked_at is not None and self._worked_at < since and self.is_patient()

    def wait_for_it(self) -> None:
        self._wait(f"it is down; rows wait up to {PATIENCE / 60:g} minutes")

    def _wait(self, why: str | None) -> None:
        if bool(why) != self._waiting:
            self._waiting = bool(why)
            self._progress.waiting(self._name, why)

    def failed(self, reason: str) -> None:
        self._wait(None)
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
            if config and isinstance(failure, BadAccount):
                self._host.off = f"{failure}; check {config.api_key_env or 'api_key_env'}"
            self._off = Unusable(self._host.off) if self._host.off else failure
            self._wait(None)
            if not isinstance(failure, NotLoaded):  # which the chain reports
                self._progress.warn(f"{self._name} is off for this run: {self._off}")
        return Unusable(self._host.off) if self._host.off else failure
