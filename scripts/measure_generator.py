"""Grade generators blind on real enthymemes, with their labels given.

    python scripts/measure_generator.py DATA posts report.csv
    judgeflow run report.csv --detector given --offline -o runs/bundled
    python scripts/measure_generator.py DATA grades runs/bundled [OTHER RUN...]

Sentences that `scripts/data/grades.csv` lacks go to `ungraded.csv`, shuffled and without their
system's name. Grade them by `scripts/data/grading_guide.md`, add them there, and run it again.
"""

import random
import sys
from collections import Counter
from pathlib import Path

from model_labels import DATA, enthymemes, read, real_tweets, write

from judgeflow.store.runs import read_results

GRADES = ("fair", "restates", "garbled", "invented", "reverses", "no sentence")


def posts(data: Path, file: Path) -> None:
    """The file's name is the part: `report` or `tune`."""
    rows = enthymemes(real_tweets(data, file.stem))
    write(file, [{name: row[name] for name in ("id", "tweet_text", "label")} for row in rows])


def grades(data: Path, *folders: Path) -> None:
    known = {(row["id"], row["sentence"]): row["grade"] for row in read(DATA / "grades.csv")}
    schemes = {row["id"]: row["scheme"] for row in read(DATA / "checkthat_labels.csv")}
    runs = {folder: list(read_results(folder)) for folder in folders}
    picks = {(row.id, row.proposition): row.text for rows in runs.values() for row in rows}
    if lacking := sorted(pick for pick in picks if pick[1] and pick not in known):
        random.Random(0).shuffle(lacking)
        sheet = [{"id": i, "post": picks[i, text], "sentence": text} for i, text in lacking]
        sys.exit(f"Grade the {len(sheet)} sentences in {write(Path('ungraded.csv'), sheet)}")
    for folder, rows in runs.items():
        print(folder)
        for name, part in (("all", rows), ("undoubted", [row for row in rows if not row.doubts])):
            counts = Counter(known.get((row.id, row.proposition), GRADES[-1]) for row in part)
            print(f"  {name}, {len(part)}:", ", ".join(f"{counts[g]} {g}" for g in GRADES))
        shown = [row.scheme == schemes[row.id] for row in rows if row.scheme]
        print(f"  scheme shown for {len(shown)}, and as labelled for {sum(shown)}")


if __name__ == "__main__":
    {"posts": posts, "grades": grades}[sys.argv[2]](Path(sys.argv[1]), *map(Path, sys.argv[3:]))
