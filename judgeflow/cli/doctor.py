"""`judgeflow doctor`."""

from typer import Exit

from judgeflow.cli.options import ConfigFile
from judgeflow.cli.terminal import write
from judgeflow.config import load_config


def doctor(config: ConfigFile = None) -> None:
    """Check the device, the detector, and each model with one small request."""
    from judgeflow.detect.detector import Detector
    from judgeflow.running.doctor import check_chains

    checks = check_chains(load_config(config))

    from judgeflow.local.hub import describe_device

    write(f"Device: {describe_device()}")
    write(f"Detector: {Detector().describe()}")
    states = {True: ("ok", "green"), False: ("FAILED", "red"), None: ("skipped", "dim")}
    for check in checks:
        state, style = states[check.works]
        write(f"{state:8}{check.role} {check.model}: {check.detail}", style)
    if any(check.works is False for check in checks):
        raise Exit(1)
