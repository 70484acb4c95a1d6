"""The typed records that flow through judgeflow."""

from dataclasses import dataclass, field
from typing import Literal, Self

from pydantic import BaseModel, Field

Label = Literal["none", "implicit_premise", "implicit_conclusion"]
Role = Literal["premise", "conclusion"]
Status = Literal["ok", "fallback", "unfinished"]

LABELS: tuple[Label, ...] = ("none", "implicit_premise", "implicit_conclusion")
ROLES: dict[Label, Role] = {"implicit_premise": "premise", "implicit_conclusion": "conclusion"}


class Probabilities(BaseModel, frozen=True):
    none: float
    premise: float
    conclusion: float

    @classmethod
    def of(cls, none: float, premise: float, conclusion: float) -> Self:
        return cls(none=none, premise=premise, conclusion=conclusion)

    @classmethod
    def certain(cls, label: Label) -> Self:
        return cls.of(*(float(label == other) for other in LABELS))

    @property
    def enthymeme(self) -> float:
        return self.premise + self.conclusion

    def as_tuple(self) -> tuple[float, float, float]:
        return self.none, self.premise, self.conclusion

    def agree_with(self, label: Label, threshold: float | None = None) -> bool:
        """False where someone has changed the label, and left these standing."""
        leading = self.as_tuple()[LABELS.index(label)] >= max(self.as_tuple())
        return leading or label in (self.label(0.5), self.label(threshold))

    def label(self, threshold: float | None = None) -> Label:
        """The threshold on P(enthymeme) decides none or not, then the likelier role wins.

        Without a threshold the likeliest of the three wins.
        """
        if threshold is None:
            found = (max(self.premise, self.conclusion), self.enthymeme) > (self.none, self.none)
        else:
            found = self.enthymeme >= threshold
        if not found:
            return "none"
        return "implicit_premise" if self.premise >= self.conclusion else "implicit_conclusion"


@dataclass(frozen=True, slots=True)
class Tweet:
    """An input row. Only `--detector given` fills in the label and the probabilities."""

    id: str
    text: str
    scheme: str | None = None
    label: Label | None = None
    probabilities: Probabilities | None = None
    context: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    doubts: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Argument:
    """What Task 2 is told of a tweet. Under `--all` that includes no role."""

    text: str
    role: Role | None
    scheme: str | None = None
    context: str | None = None


@dataclass(frozen=True, slots=True)
class Reference:
    """One annotator's reconstruction."""

    text: str
    role: Role | None


@dataclass(frozen=True, slots=True)
class Annotation:
    """A labelled row: training data, gold, or another system's prediction."""

    id: str
    text: str
    label: Label
    shares: Probabilities | None = None
    votes: tuple[Label, ...] = ()
    references: tuple[Reference, ...] = ()
    scheme: str | None = None
    candidates: tuple[str, ...] = ()
    is_ours: bool = False
    """The row is from a run of judgeflow, so its label and sentence are a model's."""
    is_corrected: bool = False

    @property
    def soft(self) -> tuple[float, float, float]:
        return (self.shares or Probabilities.certain(self.label)).as_tuple()


class Candidate(BaseModel, frozen=True):
    text: str
    prompt: Literal["scheme", "plain"]
    temperature: float
    model: str
    count: int = 1
    rank: int | None = None
    likelihood: float | None = Field(default=None, exclude_if=lambda value: value is None)
    """Its tokens' mean log-probability, from a local model."""


class Rejection(BaseModel, frozen=True):
    text: str
    reason: str


class Judgement(BaseModel, frozen=True):
    model: str | None
    """None when there was only one candidate, so that no judge was asked."""
    rationale: str
    disagreement: bool | None = None
    """With `judge.orders = 2`: whether the two orders had different winners."""


class Fallback(BaseModel, frozen=True):
    """Why a model did not answer."""

    model: str
    reason: str


class Original(BaseModel, frozen=True):
    """The model's answer, in a row that someone has corrected."""

    label: Label
    proposition: str | None = None
    doubts: list[str] = Field(default_factory=list)


class Detection(BaseModel, frozen=True):
    """A line of the `results.jsonl` that `judgeflow detect` writes."""

    id: str
    text: str
    label: Label
    status: Status = "ok"
    probabilities: Probabilities
    scheme: str | None = None
    doubts: list[str] = Field(default_factory=list)
    """Short reasons not to trust the row."""
    context: str | None = None
    """The post that this one quotes or answers."""
    columns: dict[str, str] = Field(default_factory=dict)
    """The input's other columns."""
    corrected: bool = False
    original: Original | None = Field(default=None, exclude_if=lambda value: value is None)
    requests: list[str] = Field(default_factory=list, exclude_if=lambda keys: not keys)


class Result(Detection, frozen=True):
    """A line of the `results.jsonl` that `judgeflow run` writes."""

    proposition: str | None = None
    candidates: list[Candidate] = Field(default_factory=list)
    rejected: list[Rejection] = Field(default_factory=list)
    judge: Judgement | None = None
    fallbacks: list[Fallback] = Field(default_factory=list)
    requests: list[str] = Field(default_factory=list)
    """The cache keys of the prompts and scores behind this row."""

    @property
    def generator(self) -> str | None:
        return self.candidates[0].model if self.candidates else None

    @property
    def judged_by(self) -> str | None:
        return self.judge.model if self.judge else None


class Usage(BaseModel):
    """One model's share of one run."""

    requests: int = 0
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """None in a stored run that had no price for the model."""
    assumed_price: bool = False
    served_by: list[str] = []
    """What the host says answered, since hosts reroute retired ids."""


class DetectorInfo(BaseModel):
    name: str
    description: str
    threshold: float | None = None
