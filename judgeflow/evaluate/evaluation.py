"""Join predictions to gold on their ids, and score both tasks."""

import json
from collections.abc import Iterator
from pathlib import Path

from judgeflow.errors import UserError
from judgeflow.evaluate import propositions
from judgeflow.evaluate.labels import score_labels
from judgeflow.evaluate.propositions import references
from judgeflow.evaluate.scorers import BERTSCORE, ROSCOE, bert_scorer, embedding_scorer
from judgeflow.outputs.folder import INFO, RESULTS, read_results
from judgeflow.tables.read import read_annotations
from judgeflow.tables.rows import USUAL, Columns


class Evaluation:
    def __init__(self, predictions: Path, gold: Path, columns: Columns = USUAL) -> None:
        """Scores Task 1, which needs no model.

        `predictions` may be a run's folder, and `columns` are those of `gold`.
        """
        self.source = predictions / RESULTS if predictions.is_dir() else predictions
        said = {row.id: row for row in read_annotations(self.source)}
        meant = {row.id: row for row in read_annotations(gold, columns)}
        self.gold = [row for row in meant.values() if row.id in said]
        self.predicted = [said[row.id] for row in self.gold]
        if not self.gold:
            raise UserError(
                f"{self.source} and {gold} have no id in common (their first are"
                f" {next(iter(said))} and {next(iter(meant))})"
            )
        self.scores = {
            "rows": len(self.gold),
            "missing_ids": [name for name in meant if name not in said],
            "extra_ids": [name for name in said if name not in meant],
            **score_labels(self.predicted, self.gold),
        }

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
        for said, meant in zip(self.predicted, self.gold, strict=True):
            row = {
                "id": said.id,
                "text": meant.text or said.text,
                "label": said.label,
                "status": "ok",
                "probabilities": dict(said.shares) if said.shares else None,
                "proposition": said.references[0].text if said.references else None,
                **(details[said.id].model_dump() if said.id in details else {}),
                "gold": {"label": meant.label, "references": [r.text for r in meant.references]},
            }
            yield json.dumps(row)
