"""`judgeflow cache`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from judgeflow.cli.options import ConfigFile
from judgeflow.cli.terminal import Bars, say, write_table
from judgeflow.config import load_config
from judgeflow.errors import UserError

app = typer.Typer(no_args_is_help=True, help="Inspect, clear or share the cache.")


@app.command()
def stats(config: ConfigFile = None) -> None:
    """Entries, size and spend, by model."""
    from judgeflow.store.cache import Cache

    with closing(Cache(load_config(config).cache, Bars())) as cache:
        totals = cache.stats()
    if not totals:
        say(f"The cache in {cache.folder} is empty.")
        return
    write_table(
        ["Model", "Entries", "Size", "Spend"],
        (
            [name, f"{each.entries:,}", f"{each.bytes / 1e6:.2f} MB", f"${each.cost:.4f}"]
            for name, each in sorted(totals.items())
        ),
    )


@app.command()
def clear(
    model: Annotated[
        str | None, typer.Argument(help="As `stats` names it. By default all.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    config: ConfigFile = None,
) -> None:
    """Delete one model's entries, or all."""
    from judgeflow.store.cache import Cache

    with closing(Cache(load_config(config).cache, Bars())) as cache:
        totals = cache.stats()
        if model and model not in totals:
            raise UserError(f"The cache has nothing from {model}; see `judgeflow cache stats`")
        doomed = [each for name, each in totals.items() if model in (None, name)]
        entries, cost = sum(each.entries for each in doomed), sum(each.cost for each in doomed)
        if not yes:
            typer.confirm(
                f"Delete {entries:,} entries that cost ${cost:.4f}?", abort=True, err=True
            )
        cache.clear(model)
    say(f"Deleted {entries:,} entries.")


@app.command()
def export(
    run: Annotated[Path, typer.Argument(help="A run's folder.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Such as replies.jsonl.")],
    config: ConfigFile = None,
) -> None:
    """Write one run's cached answers to a file, so that someone else can repeat it."""
    from judgeflow.running.sharing import export_run

    count = export_run(run, output, load_config(config), Bars())
    say(f"Wrote {count:,} entries to {output}. They hold the run's posts, and no key.")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="From `cache export`.")], config: ConfigFile = None
) -> None:
    """Add someone's exported answers. Your own are never replaced."""
    from judgeflow.running.sharing import import_file

    added, kept = import_file(file, load_config(config), Bars())
    say(f"Added {added:,} entries." + f" Kept your own {kept:,} with the same keys." * bool(kept))
