"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

File = Annotated[Path, Argument(help="CSV, TSV, JSON, JSON Lines, xlsx, or one tweet a line.")]
Files = Annotated[
    list[Path], Argument(help="Tables, or exports from X, Mastodon, Bluesky, Telegram.")
]
ConfigFile = Annotated[Path | None, Option("--config", "-c", help="In place of judgeflow.toml.")]
TextColumn = Annotated[str | None, Option(help="The column of tweets, if its name is unusual.")]
IdColumn = Annotated[str | None, Option(help="The column of ids, if its name is unusual.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Any key of the config. Repeatable."),
]
Offline = Annotated[bool, Option("--offline", help="Send nothing anywhere.")]
