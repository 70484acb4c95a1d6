"""`judgeflow evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from judgeflow.cli.options import AsJson, ConfigFile, IdColumn, TextColumn
from judgeflow.cli.terminal import Bars, counted, say, write, write_json, write_table
from judgeflow.config import load_config
from judgeflow.errors import UserError
from judgeflow.posts.rows import Columns

TASK_2 = {
    "matched": "Matched",
    "with_zeros": "With zeros",
    "copy_tweet": "Copying the tweet",
    "random": "Another tweet's reference",
    "human": "One annotator against the rest",
    "random_candidate": "A random candidate",
    "best_candidate": "The best candidate",
}


def evaluate(
    predictions: Annotated[Path, Argument(help="A run's folder, or any system's table.")],
    gold: Annotated[Path, Argument(help="A table of ids with labels or votes.")],
    as_json: AsJson = False,
    embedder: Annotated[
        str | None, Option(help="A model in place of ROSCOE's, and of BERTScore's.")
    ] = None,
    bertscore_model: Annotated[str | None, Option(help="A model for BERTScore alone.")] = None,
    nli: Annotated[str | None, Option(help="An NLI model, to find contradictions.")] = None,
    table: Annotated[Path | None, Option(help="Also write each post's scores to this CSV.")] = None,
    report: Annotated[Path | None, Option(help="Also write this HTML page.")] = None,
    config: ConfigFile = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
) -> None:
    """Score predictions against gold, on both tasks."""
    from judgeflow.evaluate.evaluation import Evaluation
    from judgeflow.reconstruct.schemes import load_schemes
    from judgeflow.report.page import run_page
    from judgeflow.store.files import move_aside, replacing
    from judgeflow.store.ownership import is_sealed, seal
    from judgeflow.store.runs import check_not_input

    schemes = load_schemes(load_config(config).schemes)
    evaluation = Evaluation(predictions, gold, Bars(), Columns(text_column, id_column))
    scores = evaluation.scores
    for output in filter(None, (report, table)):
        if output.is_dir():
            raise UserError(f"{output} is a folder; --report and --table each take a file")
        for source in (evaluation.source, gold):
            check_not_input(source, output)
        output.parent.mkdir(parents=True, exist_ok=True)
    for kind, where in (("missing", "from the predictions"), ("extra", "in the predictions")):
        if ids := scores[f"{kind}_ids"]:
            named = ", ".join(ids[:10]) + ", …" * (len(ids) > 10)
            say(f"Not scored: {counted(len(ids), 'id')} {kind} {where}: {named}", "yellow")

    problem = None
    try:
        evaluation.score_propositions(embedder, bertscore_model, nli)
    except UserError as error:  # the scores so far are still worth printing
        problem = UserError(f"{error}. Task 2 can use another model, with --embedder")
    if as_json:
        write_json(scores)
    else:
        _print_scores(scores)
    if table:
        with replacing(table, keep_other=Bars()) as file:
            evaluation.write_table(file)
        say(f"Wrote {table}")
    if report:
        posts = sorted((row.id, row.text) for row in evaluation.gold)
        if report.exists() and not is_sealed(report, posts):
            say(f"Moved {report} aside, to {move_aside(report)}", "yellow")
        with replacing(report) as file:
            file.writelines(
                run_page(evaluation.page_rows(), scores["rows"], schemes, scores=scores)
            )
        seal(report, posts)
        say(f"Wrote {report}")
    if problem:
        raise problem


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"


def _with_interval(scores: dict[str, Any], name: str, style: str = ".4f") -> str:
    if scores.get(name) is None:
        return "-"
    low, high = scores[f"{name}_interval"]
    return f"{scores[name]:{style}} ({low:{style}} to {high:{style}})"


def _print_scores(scores: dict[str, Any]) -> None:
    views = scores["binary"], scores["three_class"]

    def line(title: str, *keys: str) -> list[str]:
        values = list(views)
        for key in keys:
            values = [value.get(key) for value in values]
        return [title, *map(_figure, values)]

    write_table(
        [f"Task 1, {counted(scores['rows'], 'tweet')}", "Binary", "Three-class"],
        [
            line("Macro-F1", "macro_f1"),
            [
                "  95% interval",
                *("{:.3f} to {:.3f}".format(*v["macro_f1_interval"]) for v in views),
            ],
            line("Accuracy", "accuracy"),
            line("AUC", "auc"),
            *(line(f"F1 {name}", "f1", name) for name in views[0]["f1"] | views[1]["f1"]),
            line("Cross-entropy, hard gold", "cross_entropy"),
            line("  of the class frequencies", "class_frequencies", "cross_entropy"),
            line("Cross-entropy, soft gold", "soft_cross_entropy"),
            line("Brier", "brier"),
            line("Fleiss' kappa of the gold votes", "fleiss_kappa"),
        ],
    )
    names = ["none", "premise", "conclusion"]
    write()
    write_table(
        ["Gold \\ predicted", *names],
        ([name, *counts] for name, counts in zip(names, views[1]["confusion"], strict=True)),
    )
    if metrics := [scores[name] for name in ("similarity", "bertscore") if name in scores]:
        write()
        write_table(
            ["Task 2", *(metric["metric"] for metric in metrics)],
            (
                [title, *(_with_interval(metric, name) for metric in metrics)]
                for name, title in TASK_2.items()
                if name in metrics[0]
            ),
        )
        models = "; ".join(f"{metric['metric']} uses {metric['embedder']}" for metric in metrics)
        matched, either = metrics[0]["matched_rows"], metrics[0]["with_zeros_rows"]
        write(f"{matched} of {either} tweets have both a reconstruction and a reference. {models}.")
    if faults := scores.get("faithfulness"):
        write(f"Contradicts the references: {_with_interval(faults, 'contradicts', '.0%')}")
        write(f"Only restates the tweet: {_with_interval(faults, 'restates', '.0%')}")
