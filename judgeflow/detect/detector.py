"""A saved detector. Its models, and torch, load only when a tweet needs them."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from judgeflow.detect.language import ENGLISH, language_of
from judgeflow.detect.manifest import MANIFEST, Manifest
from judgeflow.errors import UserError
from judgeflow.files import PACKAGE
from judgeflow.store.files import digest, read_stored

if TYPE_CHECKING:
    from judgeflow.detect.members import Predictor

STARTER = PACKAGE / "bundled" / "detector"
TRAINED = Path("models/detector")
OTHER_LANGUAGES = "multilingual"
"""The folder of a second detector inside the first, for the posts that are not in English."""


class Prediction(NamedTuple):
    probabilities: list[float]
    language: str


class Detector:
    def __init__(self, choice: str | Path | None = None) -> None:
        """`starter` or a folder. By default the trained detector if there is one."""
        if choice is None:
            choice = TRAINED if (TRAINED / MANIFEST).exists() else "starter"
        self.is_starter = choice == "starter"
        self.name = str(choice)
        self.folder = STARTER if self.is_starter else Path(choice)
        if not (self.folder / MANIFEST).is_file():
            raise UserError(
                f"No detector in {choice}: use starter, or a folder made by `judgeflow train`"
            )
        self.manifest = read_stored(self.folder / MANIFEST, Manifest)
        inner = self.folder / OTHER_LANGUAGES
        self._foreign = Detector(inner) if (inner / MANIFEST).exists() else None
        self.id: str = digest(
            self.manifest.identity(), *[self._foreign.id] if self._foreign else []
        )

    def describe(self) -> str:
        if self.is_starter:
            return (
                "the bundled starter. It is not the papers' ensemble, and counts as the task's"
                " Open run; `judgeflow train` builds theirs"
            )
        members = ", ".join(member.name for member in self.manifest.members)
        return f"{self.name} (recipe {self.manifest.recipe}: {members})"

    @cached_property
    def _members(self) -> list["Predictor"]:
        from judgeflow.detect.members import load_member

        return [load_member(self.folder, member) for member in self.manifest.members]

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        languages = {text: language_of(text) for text in texts}
        foreign = [text for text in languages if self._foreign and languages[text] != ENGLISH]
        found = self._foreign._probabilities(foreign) if self._foreign else {}
        found |= self._probabilities([text for text in languages if text not in found])
        return [Prediction(found[text], languages[text]) for text in texts]

    def unload(self) -> None:
        """Free the models' memory. They load again if they are needed."""
        vars(self).pop("_members", None)
        if self._foreign:
            self._foreign.unload()

    def _probabilities(self, texts: Sequence[str]) -> dict[str, list[float]]:
        if not texts:
            return {}
        from judgeflow.detect.fusion import fuse

        votes = [member.predict(texts) for member in self._members]
        return dict(zip(texts, fuse(votes, self.manifest.calibration).tolist(), strict=True))
