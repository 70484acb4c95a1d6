"""Rebuild the bundled adapter, in about 50 minutes: python scripts/build_adapter.py DATA"""

import json
import random
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from model_labels import DATA, Row, enthymemes, labelled, read, write

from judgeflow.cli.terminal import progress_bars
from judgeflow.config import Config
from judgeflow.local.weights import BUNDLED, PEFT_CONFIG
from judgeflow.posts.read import read_training
from judgeflow.reconstruct.schemes import load_schemes
from judgeflow.training.generator import finetune
from judgeflow.training.lora import Settings

REVISION = "fcdab600285a1a9288ed2b08a38e2499bb9cca79"
SETTINGS = Settings(
    base="HuggingFaceTB/SmolLM3-3B",
    four_bit=False,
    rank=8,
    learning_rate=2.5e-4,
    epochs=1,
    batch_size=12,
    held_out=0,
    frozen_layers=10,
    schemes_every=1,
)
HELD_OUT = "climate_transport"  # the subject on which the choice of scheme is measured
NEAR_IT = re.compile(r"climate|warming|emission|carbon|traffic|cyclist|\bEVs?\b", re.IGNORECASE)
NOTE = """
The propositions are model-labelled, and most of the posts model-written (see
`scripts/data/README.md`). The others are tweets from Flaccavento et al. (COLING 2025; CC BY 4.0).
The task's tweets were drawn from that corpus, so a run with this adapter counts as the task's Open
run. `docs/evaluation.md` has the scores.
"""


def training_rows(data: Path) -> list[Row]:
    def some(rows: list[Row], count: int) -> list[Row]:
        rows = [row for row in enthymemes(rows) if not NEAR_IT.search(row["tweet_text"])]
        return random.Random(42).sample(rows, min(count, len(rows)))

    written = [row for row in read(DATA / "written_posts.csv") if row["subject"] != HELD_OUT]
    return [
        *some(read(DATA / "viral_posts.csv"), 1000),
        *some(written, 560),
        *some(labelled(data / "tropes_data.csv"), 300),
    ]


if __name__ == "__main__":
    config = Config(prompts=Path(__file__).with_name("adapter_prompts"))
    with TemporaryDirectory() as work:
        file = write(Path(work, "rows.csv"), training_rows(Path(sys.argv[1])))
        rows = read_training(file, schemes=load_schemes(config.schemes))
    with progress_bars() as progress:
        finetune(rows, config, SETTINGS, BUNDLED, data_name="Posts", progress=progress)

    # Pinned, so that a later upload cannot change the base under the adapter.
    peft = json.loads((BUNDLED / PEFT_CONFIG).read_text()) | {"revision": REVISION}
    (BUNDLED / PEFT_CONFIG).write_text(json.dumps(peft, indent=2) + "\n")
    (BUNDLED / "README.md").write_text((BUNDLED / "README.md").read_text() + NOTE)
