"""Score the starter on tweets that it has not seen: python scripts/measure_starter.py DATA"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from model_labels import DATA, read, real_tweets, write

import judgeflow

data = Path(sys.argv[1]).resolve()
sets = {
    "Real tweets on other subjects": real_tweets(data, "report"),
    "immigration_dev.csv": read(data / "immigration_dev.csv"),
    "Written posts in other languages": read(DATA / "foreign_posts.csv")[1::2],
}
with TemporaryDirectory() as work:
    os.chdir(work)
    for name, rows in sets.items():
        gold = write(Path("gold.csv"), rows)
        found = judgeflow.classify(gold, detector="starter", output=str(len(rows)), progress=False)
        scores = judgeflow.score(str(len(rows)), gold)
        binary, three = scores["binary"], scores["three_class"]
        (_, _), (missed, hits) = binary["confusion"]
        low, high = binary["macro_f1_interval"]
        print(f"{name}, {len(rows)} posts")
        print(f"  macro-F1 {binary['macro_f1']:.3f} ({low:.2f} to {high:.2f})")
        print(f"  AUC {binary['auc']:.3f}")
        print(f"  enthymemes found: {hits} of {hits + missed}")
        print(f"  conclusions found: {three['confusion'][2][2]} of {sum(three['confusion'][2])}")
        for view in (binary, three):
            baseline = view["class_frequencies"]["cross_entropy"]
            print(f"  cross-entropy {view['cross_entropy']:.3f}, the frequencies' {baseline:.3f}")
        print(f"  taken for foreign: {sum(bool(row.doubts) for row in found)}")
