"""How long jobs tell their caller what is happening."""


class Progress:
    """Silent by default; the command line subclasses it."""

    def note(self, message: str) -> None:
        """One line that the user should read."""

    def warn(self, message: str) -> None:
        """One line about something that went wrong, while the job goes on."""
        self.note(message)

    def update(self, task: str, done: int, total: int) -> None:
        """`done` of `total` steps of `task` are finished."""

    def waiting(self, who: str, why: str | None) -> None:
        """The job waits for `who`, until it says so again without a `why`."""


SILENT = Progress()
