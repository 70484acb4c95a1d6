import csv
import json
import random
from pathlib import Path

ROOT = Path(__file__).parent.parent


def write_csv(name, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return str(name)


def read_csv(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_lines(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def enthymemes(count, name="tweets.csv", **columns):
    rows = [
        {"id": i, "tweet_text": f"Tweet number {i} makes a case.", "label": "premise", **columns}
        for i in range(1, count + 1)
    ]
    return write_csv(name, rows)


def results(folder="runs/tweets"):
    return read_lines(Path(folder, "results.jsonl"))


def run_info(folder="runs/tweets"):
    return json.loads(Path(folder, "run.json").read_text())


def configure(extra):
    """Add to the config. Top-level keys must come before its tables."""
    config = Path("judgeflow.toml")
    config.write_text(f"{extra}\n{config.read_text()}")


def for_providers(setting):
    config = Path("judgeflow.toml")
    config.write_text(config.read_text().replace("base_url", f"{setting}\nbase_url"))


def annotated(count=90, name="labelled.csv"):
    """Tweets whose label a tiny model can learn from one word, in the task's layout."""
    chance = random.Random(1)
    cues = {"none": "news today", "premise": "because so", "conclusion": "funny that"}
    filler = ["the", "low", "vaccine", "border", "people", "new", "rule", "town"]
    rows = []
    for i in range(count):
        label = list(cues)[i % 3]
        votes = [label] * 3 + [chance.choice(list(cues)), ""]
        row = {"id": i, "tweet_text": f"{cues[label]} {' '.join(chance.sample(filler, 5))}"}
        for number, vote in enumerate(votes, 1):
            said = "people should follow the new rule" if vote not in ("none", "") else ""
            row |= {f"ann{number}_label": vote, f"ann{number}_implicit": said}
        rows.append(row | {"majority_label": label})
    return write_csv(name, rows)


def interrupt_step(monkeypatch, at):
    """Press Ctrl-C in this optimizer step. Returns a list that grows with each step begun."""
    from judgeflow.training.stepping import Stepper

    steps, real = [], getattr(Stepper.step, "real", Stepper.step)

    def step(self):
        steps.append(None)
        if len(steps) == at:
            raise KeyboardInterrupt
        real(self)

    step.real = real
    monkeypatch.setattr(Stepper, "step", step)
    return steps
