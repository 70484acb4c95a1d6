"""Generate, then judge, with DSPy: python with_dspy.py URL tweets.csv"""

import csv
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dspy

url, tweets = sys.argv[1], Path(sys.argv[2])
dspy.configure(lm=dspy.LM("hosted_vllm/writer", api_base=url, api_key="none", num_retries=10))
dspy.configure(adapter=dspy.JSONAdapter())  # the format that the host answers in
generate = dspy.Predict(dspy.Signature("scheme, tweet -> reply", "State the missing premise."))
judge = dspy.Predict(dspy.Signature("candidates, tweet -> reply", "Give a ranking as JSON."))


def reconstruct(row):
    tweet, texts = f"<tweet>{row['tweet_text']}</tweet>", set()
    for scheme, temperature in ((row["scheme"], 0.7), ("plain", 0.3)):
        answer = generate(scheme=scheme, tweet=tweet, config={"n": 4, "temperature": temperature})
        texts.update(answer.completions.reply)
    texts = sorted(texts)
    numbered = "\n".join(f"{i}. {text}" for i, text in enumerate(texts, 1))
    return texts[json.loads(judge(candidates=numbered, tweet=tweet).reply)["ranking"][0] - 1]


with ThreadPoolExecutor(64) as threads:
    picks = threads.map(reconstruct, csv.DictReader(tweets.open(encoding="utf-8", newline="")))
    Path("picks.json").write_text(json.dumps(list(picks)))
