"""`judgeflow show`."""

from contextlib import closing
from itertools import islice
from pathlib import Path
from textwrap import shorten
from typing import Annotated, Any

from typer import Argument, Option

from judgeflow.cli.options import AsJson, ConfigFile
from judgeflow.cli.terminal import say, write, write_json, write_json_list, write_table
from judgeflow.config import load_config
from judgeflow.errors import UserError
from judgeflow.posts.record import key
from judgeflow.records import ROLES, Result

LISTED = 100


def show(
    id: Annotated[str | None, Argument(help="A tweet's id. Without one, list the run.")] = None,
    run: Annotated[Path | None, Option(help="A run's folder. By default the latest.")] = None,
    as_json: AsJson = False,
    prompts: Annotated[
        bool, Option("--prompts", help="With an id: the exact prompts and raw replies.")
    ] = False,
    label: Annotated[str | None, Option(help="none, premise or conclusion.")] = None,
    scheme: Annotated[str | None, Option(help="A scheme's id.")] = None,
    status: Annotated[str | None, Option(help="ok, fallback or unfinished.")] = None,
    model: Annotated[str | None, Option(help="Rows that this model wrote or judged.")] = None,
    search: Annotated[str | None, Option(help="Words in the tweet or its proposition.")] = None,
    doubted: Annotated[bool, Option("--doubted", help="Only rows with doubts.")] = False,
    limit: Annotated[
        int | None, Option(min=1, help=f"Rows to list: {LISTED}, or all with --json.")
    ] = None,
    config: ConfigFile = None,
) -> None:
    """List a run, or print one tweet's candidates, ranks and rationale."""
    from judgeflow.posts.rows import SPELLINGS
    from judgeflow.store.runs import cache_of, latest_folder, read_info, read_results

    settings = load_config(config)
    folder = run or latest_folder(settings.cache)
    info = read_info(folder)
    if not info.finished:
        say(f"The run in {folder} has not ended; this is how far it has got.", "yellow")
    if id is not None:
        if not (row := next(read_results(folder, only=id), None)):
            raise UserError(f"No tweet with the id {id} in {folder}")
        exchanges = _exchanges(row, cache_of(info, settings.cache)) if prompts else []
        if as_json:
            write_json(row.model_dump() | ({"prompts": exchanges} if prompts else {}))
        else:
            _print_row(row, settings.schemes)
            _print_exchanges(exchanges)
        return

    if label and key(label) not in SPELLINGS:
        raise UserError(f"Unknown label '{label}'; use none, premise or conclusion")
    if status not in (None, "ok", "fallback", "unfinished"):
        raise UserError(f"Unknown status '{status}'; use ok, fallback or unfinished")
    rows = (
        row
        for row in read_results(folder)
        if (not label or row.label == SPELLINGS[key(label)])
        and (not scheme or key(row.scheme or "") == key(scheme))
        and (row.doubts or not doubted)
        and status in (None, row.status)
        and (not model or model in (row.generator, row.judged_by))
        and (search or "").casefold() in f"{row.text} {row.proposition or ''}".casefold()
    )
    if as_json:
        write_json_list(
            row.model_dump_json(indent=2, ensure_ascii=True) for row in islice(rows, limit)
        )
        return
    say(f"The run in {folder}:")
    write_table(
        ["Id", "Label", "P", "Status", "Implied view, or (tweet)", "Doubts"],
        map(_listed, islice(rows, limit or LISTED)),
        text_columns=6,
    )
    if next(rows, None):
        say("There are more rows; raise --limit, or filter them.")


def _listed(row: Result) -> list[str]:
    text = row.proposition or f"({shorten(row.text, 70, placeholder='…')})"
    share = f"{row.probabilities.enthymeme:.2f}"
    return [row.id, ROLES.get(row.label, "none"), share, row.status, text, "; ".join(row.doubts)]


def _print_row(row: Result, schemes: Path) -> None:
    from judgeflow.reconstruct.schemes import load_schemes

    shares = ", ".join(f"{name} {share:.2f}" for name, share in row.probabilities)
    write(f"[{row.id}] {row.label} ({shares}), {row.status}", "bold")
    if row.context:
        write(f"In answer to: {row.context}", "dim")
    write(row.text)
    if row.proposition:
        write(f"\nThe author's implied {ROLES.get(row.label, 'view')}:", "bold")
        write(f"  {row.proposition}", "cyan")
    if row.original:
        said = f": {row.original.proposition}" if row.original.proposition else ""
        write(f"  Corrected by a person. The model said {row.original.label}{said}", "dim")
    for doubt in row.doubts:
        write(f"  Doubt: {doubt}", "yellow")
    if row.candidates:
        write(f"\nCandidates from {row.generator}:", "bold")
    for each in row.candidates:
        origin = f"{each.prompt} at {each.temperature}" + f", {each.count} times" * (each.count > 1)
        write(f"  {f'{each.rank}.' if each.rank else '-'} {each.text} ({origin})")
    if row.judge:
        write(f"\nRationale of {row.judge.model}:" if row.judge.model else "\nRationale:", "bold")
        write(f"  {row.judge.rationale}")
        if row.judge.disagreement:
            write("  The judge chose differently when the order was reversed.", "yellow")
    scheme = load_schemes(schemes).get(row.scheme or "")
    for title, lines in (
        ("Rejected", [f"{each.text} ({each.reason})" for each in row.rejected]),
        (f"Questions to check, by the scheme {row.scheme}", scheme and scheme.critical_questions),
        ("Did not answer", [f"{each.model}: {each.reason}" for each in row.fallbacks]),
    ):
        if lines:
            write(f"\n{title}:", "bold")
            write("\n".join(f"  - {line}" for line in lines))


def _exchanges(row: Result, folder: Path) -> list[dict[str, Any]]:
    from judgeflow.llm.replies import exchanges
    from judgeflow.store.cache import Cache

    with closing(Cache(folder)) as cache:
        found = [
            prompt.model_dump(exclude={"cost"}) | {"replies": [r.model_dump() for r in replies]}
            for prompt, replies in exchanges(cache, row.requests)
        ]
    if row.requests and not found:
        say(f"The cache in {folder} holds no prompts for this tweet.", "yellow")
    return found


def _print_exchanges(exchanges: list[dict[str, Any]]) -> None:
    for exchange in exchanges:
        write(f"\nTo {exchange['model']}, at temperature {exchange['temperature']}:", "bold")
        write(f"{exchange['system']}\n\n{exchange['user']}".strip())
        for reply in exchange["replies"]:
            write(f"Reply from {reply['served_by']} ({reply['finish']}):", "bold")
            write(reply["text"], "cyan")
