"""Rebuild the bundled adapter: python scripts/build_adapter.py tropes_data.csv"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from model_labels import adapter_rows, write

from judgeflow.cli import exit_status
from judgeflow.llm.weights import BUNDLED, PEFT_CONFIG, SMALL_BASE

REVISION = "a10cc1512eabd3dde888204e902eca88bddb4951"
SETTINGS = ["--no-4bit", "--rank=8", "--epochs=2", "--learning-rate=4e-4", "--held-out=0"]
NOTE = """
The propositions are model-labelled (see `scripts/data/README.md`). The task's tweets were drawn
from the same corpus, so a run with this adapter counts as the task's Open run. Another 250 tweets
were held out; `docs/evaluation.md` has the scores.
"""

with TemporaryDirectory() as work:
    data = write(Path(work, "model_labels.csv"), adapter_rows(Path(sys.argv[1])))
    if status := exit_status(
        ["finetune", str(data), "-o", str(BUNDLED), "--base", SMALL_BASE, *SETTINGS]
    ):
        sys.exit(status)

# Pinned, so that a later upload cannot change the base under the adapter.
config = json.loads((BUNDLED / PEFT_CONFIG).read_text()) | {"revision": REVISION}
(BUNDLED / PEFT_CONFIG).write_text(json.dumps(config, indent=2) + "\n")
(BUNDLED / "README.md").write_text((BUNDLED / "README.md").read_text() + NOTE)
