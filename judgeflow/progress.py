"""How long jobs tell their caller what is happening."""


class Progress:
    """Silent by default; the command line subclasses it."""

    def note(self, message: str) -> None:
        """One line that the user should read."""

    def update(self, task: str, done: int, total: int) -> None:
        """`done` of `total` steps of `task` are finished."""


SILENT = Progress()
