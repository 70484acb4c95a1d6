"""Join the project's model labels to the tweets that they label.

Those tweets are other people's, and are not in this repository. Scripts take a folder that holds
them, laid out as `scripts/data/README.md` says.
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
        writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
        writer.writeheader()
        writer.writerows(rows)
    return path


def labelled(tweets: Path) -> list[Row]:
    texts = {row["id"]: row["tweet_text"] for row in read(tweets)}
    return [row | {"tweet_text": texts[row["id"]]} for row in read(DATA / "model_labels.csv")]


def real_tweets(data: Path, part: str) -> list[Row]:
    """CheckThat's tweets on many subjects: `report`, or `tune` to choose a few constants on."""
    files = [data / "public" / f"checkthat_{name}.csv" for name in ("dev", "train")]
    texts = {row["id"]: row["tweet_text"] for file in files for row in read(file)}
    labels = read(DATA / "checkthat_labels.csv")
    return [row | {"tweet_text": texts[row["id"]]} for row in labels if row["part"] == part]


def enthymemes(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["proposition"]]


def task_sized(tweets: Path) -> dict[str, list[Row]]:
    """As many tweets as the task's training file has, and the rest to report on."""
    rows = labelled(tweets)
    random.Random(42).shuffle(rows)
    return {"train": rows[:1333], "report": rows[1333:]}


if __name__ == "__main__":
    import sys

    tweets, folder = Path(sys.argv[1]), Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for part, rows in task_sized(tweets).items():
        print(write(folder / f"detect_{part}.csv", rows))
