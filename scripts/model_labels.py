"""Join the project's model labels to the tweets that they label.

The tweets belong to Flaccavento et al. (COLING 2025), and are not in this repository: get
`tropes_data.csv` from https://github.com/Tireswind/ADTIST24 (CC BY 4.0).
"""

import csv
import random
from pathlib import Path

Row = dict[str, str]

DATA = Path(__file__).with_name("data")
NEAR_COPY = 0.6  # the cosine of two tweets' TF-IDF vectors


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


def adapter_rows(tweets: Path) -> list[Row]:
    """The tweets with a close proposition, less any that nearly copies a held-out tweet."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    close = {row["id"]: row for row in read(DATA / "close_propositions.csv")}
    every, parts = labelled(tweets), enthymemes(tweets)
    words = TfidfVectorizer().fit(row["tweet_text"] for row in every)
    held_out = words.transform(row["tweet_text"] for row in parts["report"] + parts["tune"])
    return [
        _with_close(row, close[row["id"]])
        for row in every
        if row["id"] in close
        and (held_out @ words.transform([row["tweet_text"]]).T).max() < NEAR_COPY
    ]


def _with_close(row: Row, close: Row) -> Row:
    if row["label"] == "none":  # an enthymeme to a minority of readers
        role = max(["premise", "conclusion"], key=lambda role: float(row[f"prob_{role}"]))
        row = row | {"label": role, "scheme": close["scheme"]}
    return row | {"recon1_text": close["proposition"]}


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
