"""Join the project's model labels to the tweets that they label.

The tweets belong to Flaccavento et al. (COLING 2025), and are not in this repository: get
`tropes_data.csv` from https://github.com/Tireswind/ADTIST24 (CC BY 4.0).
"""

import csv
import random
from pathlib import Path

Row = dict[str, str]

DATA = Path(__file__).with_name("data")


def read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write(path: Path, rows: list[Row]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def labelled(tweets: Path) -> list[Row]:
    texts = {row["id"]: row["tweet_text"] for row in read(tweets)}
    return [row | {"tweet_text": texts[row["id"]]} for row in read(DATA / "model_labels.csv")]


def enthymemes(tweets: Path) -> dict[str, list[Row]]:
    """150 tweets only to report on, 100 to choose settings on, and the rest to train on."""
    rows = [row for row in labelled(tweets) if row["proposition"]]
    random.Random(42).shuffle(rows)
    return {"report": rows[:150], "tune": rows[150:250], "train": rows[250:]}


def task_sized(tweets: Path) -> dict[str, list[Row]]:
    """As many tweets as the task's training file has, and the rest to report on."""
    rows = labelled(tweets)
    random.Random(42).shuffle(rows)
    return {"train": rows[:1333], "report": rows[1333:]}


if __name__ == "__main__":
    import sys

    tweets, folder = Path(sys.argv[1]), Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for task, parts in (("detect", task_sized(tweets)), ("reconstruct", enthymemes(tweets))):
        for part, rows in parts.items():
            print(write(folder / f"{task}_{part}.csv", rows))
