"""`judgeflow doctor`."""

from typing import Annotated

from typer import Exit, Option

from judgeflow.cli.options import Assignments, ConfigFile
from judgeflow.cli.terminal import Bars, counted, say, write, write_table
from judgeflow.config import Config, load_config
from judgeflow.overrides import overrides


def doctor(
    config: ConfigFile = None,
    judge_test: Annotated[
        bool, Option("--judge-test", help="Instead, try each judge on cases with a known answer.")
    ] = False,
    assignments: Assignments = None,
) -> None:
    """Check the device, the detector, and each model with one small request."""
    settings = load_config(config, overrides(assignments))
    if judge_test:
        _test_judges(settings)
        return

    from judgeflow.detect.detector import Detector
    from judgeflow.running.doctor import check_chains

    checks = check_chains(settings)

    from judgeflow.local.hub import describe_device

    write(f"Device: {describe_device()}")
    write(f"Detector: {Detector().describe()}")
    states = {True: ("ok", "green"), False: ("FAILED", "red"), None: ("skipped", "dim")}
    for check in checks:
        state, style = states[check.works]
        write(f"{state:8}{check.role} {check.model}: {check.detail}", style)
    if any(check.works is False for check in checks):
        raise Exit(1)


def _test_judges(config: Config) -> None:
    from judgeflow.running.judge_test import KINDS, cases, try_judges

    owed = try_judges(config, Bars(), "dry run")[1].usage().values()
    requests, cost = sum(each.requests for each in owed), sum(each.cost or 0 for each in owed)
    write(f"{len(cases())} model-written cases, each in both orders.")
    write(f"Cost after the cache: {counted(requests, 'request')}, about ${cost:.4f}.")
    outcomes, _ = try_judges(config, Bars(), "live")
    rows = []
    for each in outcomes:
        if answers := each.picks.total():
            counts = [*(each.picks[k] for k in KINDS), each.places[0], each.places[len(KINDS) - 1]]
            shares = [f"{count / answers:.0%}" for count in (*counts, 2 * each.changed)]
            rows.append([each.judge, answers, *shares])
    head = ["Accuracy", "Reversal", "Restatement", "Invention", "First", "Last", "Changed"]
    write_table(["Judge", "Answers", *head], rows)
    write(
        "Position bias: a judge without any picks the first and the last 25% of the time each, and"
        " its pick is never changed by the order."
    )
    failed = [each for each in outcomes if each.failures]
    for each in failed:
        say(
            f"{each.judge} missed {counted(len(each.failures), 'answer')}: {each.failures[0]}",
            "red",
        )
    if failed:
        raise Exit(1)
