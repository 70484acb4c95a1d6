"""`detector.json`: everything about a saved detector but its weights."""

from typing import Any, Literal

from pydantic import BaseModel, Field

MANIFEST = "detector.json"

Normalisation = Literal["bertweet", "own_words", "none"]


class SavedMember(BaseModel):
    name: str
    folder: str = Field(pattern=r"^[\w-]+$")
    """Named after the digest of its weights, so that the manifest identifies the detector."""
    lowercase: bool = False
    normalisation: Normalisation = "bertweet"
    probe_layers: list[int] = []
    encoder: str | None = None
    revision: str | None = None
    """Only the starter names an encoder on the hub; a trained folder holds its own."""


class Calibration(BaseModel):
    """Slope and intercept on the log-odds of an enthymeme, and of premise over conclusion."""

    enthymeme: tuple[float, float] = (1.0, 0.0)
    role: tuple[float, float] = (1.0, 0.0)


class Manifest(BaseModel):
    format: Literal[1] = 1
    recipe: str
    members: list[SavedMember] = Field(min_length=1)
    calibration: Calibration
    threshold: float | None
    scores: dict[str, Any] = {}
    emoji_version: str
    """Emoji names differ between releases of the `emoji` package."""

    def identity(self) -> object:
        """What shapes a prediction. It is in the cache's keys, which a default must not change."""
        members = [
            each.model_dump(exclude={"normalisation"} if each.normalisation == "bertweet" else None)
            for each in self.members
        ]
        return {"members": members, "calibration": self.calibration.model_dump()}
