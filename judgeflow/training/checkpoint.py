"""How far a training has got, so that the same command can take it up again."""

from pathlib import Path
from time import monotonic
from typing import Any

import torch

from judgeflow.store.files import digest, drafting
from judgeflow.training.stepping import Stepper

FORMAT = 1
EVERY = 60  # seconds


class Checkpoint:
    def __init__(self, folder: Path, *depends_on: object) -> None:
        """A training with other data or settings has another file, and starts afresh."""
        self.path = folder / f"{digest(FORMAT, depends_on)}.checkpoint"
        self._saved = monotonic()

    def load(self, stepper: Stepper) -> dict[str, Any]:
        """Restore the stepper, and return the notes saved with it; none without a checkpoint."""
        if not self.path.exists():
            return {}
        state = torch.load(self.path, map_location="cpu", weights_only=True)
        stepper.restore(state["stepper"])
        return dict(state["notes"])

    def is_due(self) -> bool:
        return monotonic() - self._saved >= EVERY

    def save(self, stepper: Stepper, notes: dict[str, Any]) -> None:
        with drafting(self.path) as draft, draft.open("wb") as file:
            torch.save({"stepper": stepper.state(), "notes": notes}, file)
        self._saved = monotonic()
