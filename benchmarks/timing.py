"""Time whole processes, and give each peer its own environment."""

import csv
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent.resolve()
JUDGEFLOW = [sys.executable, "-m", "judgeflow"]
PACKAGES = {"curator": ["bespokelabs-curator==0.1.31"], "dspy": ["dspy==3.5.1"]}
QUIET = {
    "TELEMETRY_ENABLED": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "CURATOR_VIEWER": "0",
    "CURATOR_DISABLE_RICH_DISPLAY": "1",
    "CURATOR_CACHE_DIR": "peer-cache",
    "DSPY_CACHEDIR": "peer-cache",
}


@dataclass(order=True)
class Timing:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def timed(command: list, folder: Path, **variables: str) -> Timing:
    """Wall time and peak memory. No real key reaches the process."""
    folder.mkdir(parents=True, exist_ok=True)
    keyless = {name: value for name, value in os.environ.items() if "API_KEY" not in name}
    with (folder / "log.txt").open("w") as log:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=keyless | QUIET | variables, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    if status:
        sys.exit(f"{command} failed:\n{(folder / 'log.txt').read_text()[-3000:]}")
    return Timing(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def peer(name: str) -> list:
    """The command that runs a peer. Those built on transformers share judgeflow's torch."""
    python = Path(sys.executable)
    if name in PACKAGES:
        python = HERE / ".peers" / name / "bin" / "python"
        if not python.exists():
            subprocess.run(
                ["uv", "venv", "-q", "-p", sys.executable, python.parent.parent], check=True
            )
            install = ["uv", "pip", "install", "-q", "--compile-bytecode", "-p", python]
            subprocess.run([*install, *PACKAGES[name]], check=True)
    return [python, HERE / "peers" / f"with_{name}.py"]


def tweet_file(path: Path, texts: list[str], count: int) -> Path:
    """`count` different tweets, each given as an enthymeme with a scheme."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "tweet_text", "label", "scheme"])
        writer.writerows(
            [i, f"{texts[i % len(texts)]} {i}", "premise", "sign"] for i in range(count)
        )
    return path
