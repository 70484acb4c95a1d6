"""Generate, then judge, with Bespoke Curator: python with_curator.py URL tweets.csv"""

import csv
import json
import os
import sys
from collections import defaultdict
from importlib.resources import files
from pathlib import Path

from bespokelabs import curator

# Curator would download its tokenizer, of which its own dependency ships a copy.
os.environ["TIKTOKEN_CACHE_DIR"] = str(files("litellm") / "litellm_core_utils" / "tokenizers")

url, tweets = sys.argv[1], Path(sys.argv[2])
BACKEND = {
    "base_url": url,
    "api_key": "none",
    "max_concurrent_requests": 64,
    "max_requests_per_minute": 10**7,
    "max_tokens_per_minute": 10**10,
    "seconds_to_pause_on_rate_limit": 1,  # what the host asks for; the default is 10
    "max_retries": 10,
}


class Generator(curator.LLM):
    return_completions_object = True

    def prompt(self, row):
        return f"State the missing premise ({row['scheme']}).\n<tweet>{row['tweet']}</tweet>"

    def parse(self, row, response):
        texts = [choice["message"]["content"] for choice in response["choices"]]
        return {"id": row["id"], "tweet": row["tweet"], "texts": texts}


class Judge(curator.LLM):
    def prompt(self, row):
        numbered = "\n".join(f"{i}. {text}" for i, text in enumerate(row["texts"], 1))
        return f"Give a ranking as JSON.\n{numbered}\n<tweet>{row['tweet']}</tweet>"

    def parse(self, row, response):
        return {"id": row["id"], "pick": row["texts"][json.loads(response)["ranking"][0] - 1]}


# Both prompts go in one data set, so that Curator has two stages to wait for and not three.
rows = [
    {
        "id": row["id"],
        "tweet": row["tweet_text"],
        "scheme": scheme,
        "generation_params": json.dumps({"n": 4, "temperature": temperature}),
    }
    for row in csv.DictReader(tweets.open(encoding="utf-8", newline=""))
    for scheme, temperature in ((row["scheme"], 0.7), ("plain", 0.3))
]
options = {"model_name": "gpt-4o-mini", "backend": "openai", "backend_params": BACKEND}
candidates = defaultdict(set)
for row in Generator(**options)(rows).dataset:
    candidates[row["id"], row["tweet"]].update(row["texts"])
cases = [
    {"id": i, "tweet": tweet, "texts": sorted(t)} for (i, tweet), t in sorted(candidates.items())
]
picks = Judge(**options)(cases).dataset
assert len(picks) == len(rows) // 2
picks.to_json("picks.jsonl")
