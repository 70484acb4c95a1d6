"""The command line: parse, call, print. Each command imports its job when it is called."""

import errno
import gc
import os
import sys
from typing import Annotated

import typer

import judgeflow
from judgeflow.cli import cache, claims, compare, doctor, evaluate, init, run, show, train
from judgeflow.cli.terminal import say
from judgeflow.concurrency import seldom_collecting
from judgeflow.errors import StorageError, UserError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    *(run.run, run.detect, show.show),
    *(claims.claims, claims.match, claims.review, evaluate.evaluate, compare.compare),
    *(train.train, train.finetune, init.init, doctor.doctor),
):
    app.command()(command)
app.add_typer(cache.app, name="cache")

AGAIN = "What was finished is kept, and the same command continues."


@app.callback(invoke_without_command=True)
def _judgeflow(version: Annotated[bool, typer.Option("--version")] = False) -> None:
    """Find the unstated part of an argument in a tweet, and write it out."""
    if version:
        typer.echo(judgeflow.__version__)
        raise typer.Exit


def exit_status(arguments: list[str]) -> int:
    """0 done; 1 unfinished; 2 bad input or configuration; 130 interrupted."""
    try:
        app(arguments, prog_name="judgeflow")
    except SystemExit as done:
        if done.code == 130:
            say(f"Interrupted. {AGAIN}")
        return int(done.code or 0)
    except KeyboardInterrupt:  # outside a command, where typer does not see it
        say(f"Interrupted. {AGAIN}")
        return 130
    except UserError as error:
        say(f"Error: {' '.join(str(error).split())}", "red")
        return 2
    except StorageError as error:
        say(f"Error: {error}. {AGAIN}", "red")
        return 1
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            say(f"Error: the disk is full ({error.strerror}). {AGAIN}", "red")
            return 1
        say(
            f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}",
            "red",
        )
        return 2
    return 0


@seldom_collecting()
def main() -> None:
    status = exit_status(sys.argv[1:])
    if status == 130:  # leave at once, though a local model may be in the middle of a batch
        sys.stderr.flush()
        os._exit(status)
    if "torch" not in sys.modules:  # its extensions report whatever is left as a leak
        gc.freeze()  # or exiting spends a fifth of a second taking the SDKs apart
    sys.exit(status)
