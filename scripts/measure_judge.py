"""The local judge on a choice between two warrants: python scripts/measure_judge.py DATA"""

import sys
from pathlib import Path
from statistics import fmean

from model_labels import read

from judgeflow.reconstruct.cleaning import words
from judgeflow.reconstruct.local_judge import Scorer, verdict
from judgeflow.records import Candidate

scorer, right, by_not = Scorer(), [], []
for row in read(Path(sys.argv[1], "public", "arct_dev.csv")):
    texts = sorted([row["warrant"], row["opposite"]])
    shown = [Candidate(text=text, prompt="plain", temperature=0, model="") for text in texts]
    scores = scorer.scores((f"{row['reason']} So {row['claim']}.", shown))
    right.append(verdict(dict(zip(texts, scores, strict=True))).ranking[0] == row["warrant"])
    ours, other = ("not" in words(row[name]) for name in ("warrant", "opposite"))
    by_not.append(0.5 + (ours - other) / 2)
print(f'The local judge: {fmean(right):.1%}. The one with "not", else a coin: {fmean(by_not):.1%}')
