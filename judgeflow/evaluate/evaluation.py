"""Join predictions to gold on their ids, and score both tasks."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from judgeflow.errors import UserError
from judgeflow.evaluate import propositions
from judgeflow.evaluate.labels import score_labels
from judgeflow.evaluate.propositions import references
from judgeflow.evaluate.scorers import BERTSCORE, ROSCOE, bert_scorer, embedding_scorer
from judgeflow.posts.read import read_annotations, read_predictions, whose_labels
from judgeflow.posts.rows import USUAL, Columns
from judgeflow.progress import Progress
from judgeflow.store.runs import INFO, RESULTS, read_results
from judgeflow.text import own_words


def _differ(one: str, other: str) -> bool:
    """In more than links, handles, case, punctuation and emoji, which tools rewrite."""

    def letters(text: str) -> str:
        return re.sub(r"@\w+|[\W_]", "", own_words(text).casefold())

    return one != other and bool(one.strip() and other.strip()) and letters(one) != letters(other)


class Evaluation:
    def __init__(
        self, predictions: Path, gold: Path, progress: Progress, columns: Columns = USUAL
    ) -> None:
        """Scores Task 1, which needs no model.

        `predictions` may be a run's folder, and `columns` are those of `gold`.
        """
        self.source = predictions / RESULTS if predictions.is_dir() else predictions
        predicted = {row.id: row for row in read_predictions(self.source)}
        golden = {row.id: row for row in read_annotations(gold, columns)}
        self.gold = [row for row in golden.values() if row.id in predicted]
        self.predicted = [predicted[row.id] for row in self.gold]
        if not self.gold:
            raise UserError(
                f"{self.source} and {gold} have no id in common (their first are"
                f" {next(iter(predicted))} and {next(iter(golden))})"
            )
        self._check_same_posts(gold)
        if warning := whose_labels(gold, self.gold):
            progress.warn(warning)
        self.scores = {
            "rows": len(self.gold),
            "missing_ids": [name for name in golden if name not in predicted],
            "extra_ids": [name for name in predicted if name not in golden],
            **score_labels(self.predicted, self.gold),
        }

    def _check_same_posts(self, gold: Path) -> None:
        """Two files that both count from 1 share their ids, whatever they hold."""
        pairs = zip(self.predicted, self.gold, strict=True)
        if differing := [pair for pair in pairs if _differ(pair[0].text, pair[1].text)]:
            ours, theirs = differing[0]
            raise UserError(
                f"{self.source} and {gold} give the same id to different posts ({len(differing):,}"
                f' of {len(self.gold):,}). Id {ours.id} is "{ours.text[:100]}" in the first, and'
                f' "{theirs.text[:100]}" in the second'
            )

    def score_propositions(self, embedder: str | None = None, bertscore: str | None = None) -> None:
        """Add Task 2's scores, if both sides have sentences. `embedder` replaces both models."""
        if not (any(map(references, self.gold)) and any(row.references for row in self.predicted)):
            return
        rows = self.predicted, self.gold
        name = embedder or ROSCOE
        self.scores["similarity"] = {
            "metric": "ROSCOE-SS" if name == ROSCOE else "Similarity",
            "embedder": name,
            **propositions.score_propositions(*rows, embedding_scorer(name)),
        }
        name = bertscore or (BERTSCORE if name == ROSCOE else name)
        self.scores["bertscore"] = {
            "metric": "BERTScore",
            "embedder": name,
            **propositions.score_propositions(*rows, bert_scorer(name), judge=False),
        }

    def page_rows(self) -> Iterator[str]:
        """The predictions as lines of `results.jsonl`, each with its gold."""
        ours = self.source.name == RESULTS and (self.source.parent / INFO).exists()
        details = {row.id: row for row in read_results(self.source.parent)} if ours else {}
        for predicted, gold_row in zip(self.predicted, self.gold, strict=True):
            row = {
                "id": predicted.id,
                "text": gold_row.text or predicted.text,
                "label": predicted.label,
                "status": "ok",
                "probabilities": dict(predicted.shares) if predicted.shares else None,
                "proposition": predicted.references[0].text if predicted.references else None,
                **(details[predicted.id].model_dump() if predicted.id in details else {}),
                "gold": {
                    "label": gold_row.label,
                    "references": [r.text for r in gold_row.references],
                },
            }
            yield json.dumps(row)
