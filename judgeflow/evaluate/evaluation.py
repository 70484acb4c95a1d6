"""Join predictions to gold on their ids, and score both tasks."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from judgeflow.corrections import uncorrected
from judgeflow.errors import UserError
from judgeflow.evaluate import propositions
from judgeflow.evaluate.joining import check_same_posts, read_gold, read_system, source_of
from judgeflow.evaluate.labels import Answers, measures, score_labels
from judgeflow.evaluate.propositions import references, summary
from judgeflow.evaluate.scorers import contradiction_scorer, sentence_scorers
from judgeflow.evaluate.uncertainty import Measure
from judgeflow.posts.rows import USUAL, Columns
from judgeflow.posts.write import defuse
from judgeflow.progress import Progress
from judgeflow.reconstruct.local_judge import NLI
from judgeflow.store.runs import INFO, RESULTS, read_results

PER_POST = (
    "binary_accuracy",
    "three_class_accuracy",
    "binary_cross_entropy",
    "three_class_cross_entropy",
)


class Evaluation:
    def __init__(
        self, predictions: Path, gold: Path, progress: Progress, columns: Columns = USUAL
    ) -> None:
        """Scores Task 1, which needs no model.

        `predictions` may be a run's folder, and `columns` are those of `gold`.
        """
        self.source, self._progress = source_of(predictions), progress
        predicted, golden = read_system(predictions, progress), read_gold(gold, columns, progress)
        check_same_posts(self.source, predicted, gold, golden)
        self.gold = [row for row in golden.values() if row.id in predicted]
        self.predicted = [predicted[row.id] for row in self.gold]
        self.scores = {
            "rows": len(self.gold),
            "missing_ids": [name for name in golden if name not in predicted],
            "extra_ids": [name for name in predicted if name not in golden],
            **score_labels(self.predicted, self.gold),
        }
        self._task_2: dict[str, Measure] = {}

    def score_propositions(
        self, embedder: str | None = None, bertscore: str | None = None, nli: str | None = None
    ) -> None:
        """Add Task 2's scores, if both sides have sentences. `embedder` replaces both models."""
        if not (any(map(references, self.gold)) and any(row.references for row in self.predicted)):
            return
        rows = self.predicted, self.gold
        for key, title, name, scorer in sentence_scorers(embedder, bertscore):
            found = propositions.measures(*rows, scorer)
            found |= propositions.baselines(*rows, scorer, judge=key == "similarity")
            self.scores[key] = {"metric": title, "embedder": name, **summary(found)}
            self._task_2 |= {key: found["matched"], f"{key}_of_a_copy": found["copy_tweet"]}

        faults, model = {"restates": propositions.restates(*rows)}, (nli, None) if nli else NLI
        try:
            faults["contradicts"] = propositions.contradicts(*rows, contradiction_scorer(*model))
        except UserError as error:
            if nli:
                raise
            self._progress.warn(f"Contradictions are not counted. {error}, with --nli")
        self.scores["faithfulness"] = {"nli": model[0], **summary(faults)}
        self._task_2 |= faults

    def write_table(self, file: TextIO) -> None:
        """Each post's scores. A cell is blank where the post does not count for that score."""
        task_1 = measures(Answers.of(self.predicted), Answers.of(self.gold, are_gold=True))
        scores = {name: task_1[name] for name in PER_POST if name in task_1} | self._task_2
        writer = csv.writer(file)
        writer.writerow(["id", "tweet_text", "gold", "label", "proposition", "references", *scores])
        for at, (said, gold) in enumerate(zip(self.predicted, self.gold, strict=True)):
            pick = said.references[0].text if said.references else ""
            texts = gold.id, gold.text or said.text, gold.label, said.label, pick
            terms = (each.terms[at] for each in scores.values())
            figures = (f"{value + 0:.6g}" if counts else "" for value, counts in terms)
            writer.writerow([*map(defuse, (*texts, "\n".join(references(gold)))), *figures])

    def page_rows(self) -> Iterator[str]:
        """The predictions as lines of `results.jsonl`, each with its gold."""
        ours = self.source.name == RESULTS and (self.source.parent / INFO).exists()
        details = (
            {row.id: uncorrected(row) for row in read_results(self.source.parent)} if ours else {}
        )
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
