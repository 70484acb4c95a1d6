"""The lines of `claims.jsonl` and `matches.jsonl`."""

from typing import Literal

from pydantic import BaseModel

from judgeflow.board.ranking import Trend

PERSON = "a person"


class Lead(BaseModel, frozen=True):
    """A fact-check that may cover a claim. Its rating is of its own claim, never of ours."""

    id: str
    claim: str
    url: str | None
    rating: str | None
    score: float
    """The chance that it covers the claim."""
    likely: bool
    opposite: bool
    """Its claim contradicts ours."""
    title: str | None
    date: str | None


class Match(BaseModel, frozen=True):
    id: str
    matches: list[Lead]
    format: Literal[1] = 1


class Claim(BaseModel, frozen=True):
    id: str
    claim: str
    posts: list[str]
    """Their ids, the most representative first."""
    count: int
    reach: int
    checkable: float
    before: int
    trend: Trend | None
    opposes: list[str]
    checks: list[Lead]
    score: float
    factors: dict[str, float]
    doubted: list[str]
    """The ids of the posts whose rows have doubts."""
    named_by: str | None
    """The model that wrote `claim`, "a person", or None if the source does not say."""
    format: Literal[1] = 1

    def notes(self) -> list[str]:
        """What a line in the terminal should add."""
        signs = {
            self.trend or "": self.trend in ("new", "rising"),
            "doubted": self.factors["doubts"] < 1,
            "likely checked": any(lead.likely and not lead.opposite for lead in self.checks),
            "opposite checked": any(lead.likely and lead.opposite for lead in self.checks),
            f"opposes {', '.join(self.opposes)}": self.opposes,
        }
        return [note for note, applies in signs.items() if applies]
