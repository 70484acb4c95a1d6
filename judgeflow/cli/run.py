"""`judgeflow run` and `judgeflow detect`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from judgeflow.cli.options import Assignments, ConfigFile, Files, IdColumn, Offline, TextColumn
from judgeflow.cli.terminal import counted, progress_bars, say, write, write_table
from judgeflow.config import load_config
from judgeflow.overrides import overrides
from judgeflow.records import ROLES, Detection, Result

if TYPE_CHECKING:
    from judgeflow.running.plan import Options
    from judgeflow.store.info import RunInfo

Output = Annotated[Path | None, Option("--output", "-o", help="By default runs/<file stem>/.")]
Models = Annotated[
    list[str] | None, Option(metavar="MODEL", help="provider:model or local. Repeat for fallbacks.")
]
DETECTORS = (
    "starter, llm (a hosted model), or a trained folder. By default models/detector/ if it exists."
)
Threshold = Annotated[float | None, Option(metavar="P", help="The P(enthymeme) that makes one.")]
Seed = Annotated[int | None, Option(metavar="N", help="Draw other samples. 0 by default.")]
ExampleFile = Annotated[
    Path | None, Option(help="Labelled posts; the nearest go into the prompts.")
]
EXAMPLES = 3


def run(
    files: Files,
    output: Output = None,
    config: ConfigFile = None,
    detector: Annotated[str | None, Option(help=f"given (the file's labels), {DETECTORS}")] = None,
    generator: Models = None,
    judge: Models = None,
    offline: Offline = False,
    every_tweet: Annotated[
        bool, Option("--all", help="Reconstruct every tweet, under a label-neutral prompt.")
    ] = False,
    limit: Annotated[int | None, Option(help="Only the first N tweets.", metavar="N")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Send nothing; print the price.")] = False,
    max_cost: Annotated[
        float | None, Option(help="Stop at this many dollars (10 by default).", metavar="USD")
    ] = None,
    threshold: Threshold = None,
    seed: Seed = None,
    examples: ExampleFile = None,
    assignments: Assignments = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
) -> None:
    """Label each tweet, and write out what each enthymeme leaves unsaid."""
    from judgeflow.running.plan import Options

    over = overrides(
        assignments,
        generator=generator,
        judge=judge,
        max_cost=max_cost,
        offline=offline,
        all=every_tweet,
        limit=limit,
        detector=detector,
        threshold=threshold,
        seed=seed,
        examples=examples,
        text_column=text_column,
        id_column=id_column,
    )
    _perform(Options([*files], load_config(config, over), output, dry_run=dry_run))


def detect(
    files: Files,
    output: Output = None,
    config: ConfigFile = None,
    detector: Annotated[str | None, Option(help=DETECTORS)] = None,
    dask: Annotated[str | None, Option(help="A Dask scheduler.", metavar="ADDRESS")] = None,
    threshold: Threshold = None,
    seed: Seed = None,
    examples: ExampleFile = None,
    assignments: Assignments = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
) -> None:
    """Label each tweet as implicit premise, implicit conclusion or none."""
    from judgeflow.running.plan import Options

    over = overrides(
        assignments,
        detector=detector,
        threshold=threshold,
        seed=seed,
        examples=examples,
        text_column=text_column,
        id_column=id_column,
    )
    _perform(Options([*files], load_config(config, over), output, "detect", dask=dask))


def _perform(options: "Options") -> None:
    from judgeflow.running.job import perform
    from judgeflow.running.plan import Plan

    examples: list[Result] = []

    def keep_examples(row: Detection) -> None:
        if isinstance(row, Result) and row.proposition and len(examples) < EXAMPLES:
            examples.append(row)

    with progress_bars() as progress:
        info, folder = perform(Plan(options, progress), keep_examples)
    if options.dry_run:
        _print_estimate(info)
        return
    _print_summary(info, examples)
    say(
        f"Wrote report.html, predictions.csv, results.jsonl, run.json and settings/ in {folder}",
        "bold",
    )
    if unfinished := info.counts.status["unfinished"]:
        why = f", as {info.stopped}" if info.stopped else ""
        say(f"{counted(unfinished, 'row')} unfinished{why}. The same command continues.", "yellow")
        raise Exit(1)
    if examples:
        say(f"To see why a sentence was picked: judgeflow show {examples[0].id}")
        say(f"To rank the claims: judgeflow claims {folder}")


def _print_summary(info: "RunInfo", examples: list[Result]) -> None:
    def tally(counts: Counter[str]) -> str:
        return ", ".join(f"{name} ({count:,})" for name, count in counts.most_common())

    for row in examples:
        say(f"\n[{row.id}] {' '.join(row.text.split())[:300]}")
        say(f"  Implied {ROLES.get(row.label, 'view')}: {row.proposition}", "cyan")
        if row.doubts:
            say(f"  Doubt: {'; '.join(row.doubts)}", "yellow")
    counts = info.counts
    say(f"\n{counted(info.rows, 'tweet')} in {info.seconds:.1f} s: {tally(counts.labels)}")
    for title, models in (("Generated", counts.generators), ("Judged", counts.judges)):
        if models:
            say(f"{title} by {tally(models)}")
    if counts.doubted:
        say(f"{counted(counts.doubted, 'row')} with doubts: judgeflow show --doubted", "yellow")
    if counts.corrected:
        say(f"{counted(counts.corrected, 'row')} corrected from corrections.csv")
    for cause, count in counts.fallbacks.most_common(5):
        say(f"No answer for {counted(count, 'row')} from {cause}", "yellow")
    hosted = [usage for name, usage in info.models.items() if not name.startswith("local")]
    if hosted:
        assumed = ", in part at an assumed price" * any(usage.assumed_price for usage in hosted)
        requests = counted(sum(usage.requests for usage in hosted), "request")
        say(f"{requests} answered, for ${info.cost:.4f}{assumed}")


def _print_estimate(info: "RunInfo") -> None:
    owed = {name: usage for name, usage in info.models.items() if usage.requests}
    if owed:
        write_table(
            ["Model", "Requests", "Tokens in", "Tokens out", "Price"],
            (
                [name, usage.requests, usage.input_tokens, usage.output_tokens, price]
                for name, usage in owed.items()
                for price in [f"${usage.cost:.4f}{' (assumed)' * usage.assumed_price}"]
            ),
        )
    requests = counted(sum(usage.requests for usage in owed.values()), "request")
    write(f"Still to pay after the cache: {requests}, about ${info.cost:.4f}. Nothing was sent.")
