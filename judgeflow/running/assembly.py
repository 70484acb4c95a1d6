"""Put a `Result` together from what the stages returned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from judgeflow.llm.chain import Attempt, fallbacks
from judgeflow.reconstruct.candidates import Draft
from judgeflow.reconstruct.doubts import ALL_CONTRADICT, text_doubts
from judgeflow.reconstruct.judge import Verdict
from judgeflow.records import Detection, Rejection, Result


@dataclass(frozen=True)
class Round:
    """Candidates from one generator's chain, and then their judges' answers."""

    drafts: Sequence[Attempt[Draft]]
    draft: Draft
    """The finished one or, if there is none, the one that got furthest."""
    verdicts: Sequence[Attempt[Verdict | None]] = ()

    @classmethod
    def after(cls, earlier: Sequence[Self], drafts: Sequence[Attempt[Draft]]) -> Self:
        """Without the candidates that were found to contradict the tweet before."""
        furthest = max(drafts, key=lambda each: (not each.failure, len(each.value.candidates)))
        known = {candidate.text for each in earlier for candidate in each.draft.candidates}
        new = tuple(each for each in furthest.value.candidates if each.text not in known)
        return cls(drafts, replace(furthest.value, candidates=new))

    @property
    def used(self) -> dict[str, int]:
        """How many rounds of samples each generator has drawn."""
        return {each.model: each.value.next_round for each in self.drafts if not each.failure}

    @property
    def needs_a_judge(self) -> bool:
        return not self.drafts[-1].failure and bool(self.draft.candidates)

    @property
    def verdict(self) -> Verdict | None:
        return self.verdicts[-1].value if self.verdicts else None

    @property
    def all_contradict(self) -> bool:
        if self.verdict:
            return not self.verdict.pick
        return not (self.drafts[-1].failure or self.draft.candidates)


def assemble(detection: Detection, rounds: Sequence[Round]) -> Result:
    """Until the last round has its verdict, the row is unfinished."""
    attempts: list[Attempt[Any]] = []
    for each in rounds:
        attempts += [*each.drafts, *each.verdicts]
    failures = fallbacks(attempts)
    rejected = [r for each in rounds for draft in each.drafts for r in draft.value.rejected]
    fields: dict[str, Any] = dict(detection) | {
        "status": "unfinished",
        "fallbacks": failures,
        "requests": sorted(set(detection.requests).union(*(each.requests for each in attempts))),
    }
    if not rounds:
        return Result(**fields)

    shown = next((each for each in rounds[::-1] if each.draft.candidates), rounds[-1])
    rejected += [
        Rejection(text=candidate.text, reason="contradicts the post")
        for each in rounds
        if each is not shown
        for candidate in each.draft.candidates
    ]
    fields |= {"scheme": shown.draft.scheme, "candidates": shown.draft.candidates}
    if shown.verdict and (rounds[-1].verdict or rounds[-1].all_contradict):
        fields |= _decided(detection, shown.draft, shown.verdict)
        fields["status"] = "fallback" if failures else detection.status
    return Result(**fields, rejected=rejected)


def _decided(detection: Detection, draft: Draft, verdict: Verdict) -> dict[str, Any]:
    by_text = {candidate.text: candidate for candidate in draft.candidates}
    doubts = [ALL_CONTRADICT]
    if verdict.pick:
        doubts = [*verdict.doubts, *text_doubts(verdict.pick, detection.text, detection.context)]
    return {
        "proposition": verdict.pick,
        "judge": verdict.judgement,
        "doubts": list(dict.fromkeys([*detection.doubts, *doubts])),
        "candidates": [
            by_text[text].model_copy(update={"rank": rank})
            for rank, text in enumerate(verdict.ranking, 1)
        ],
    }
