"""Rebuild the bundled starter detector: python scripts/build_starter.py tropes_data.csv"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from model_labels import labelled, write

from judgeflow.detect.detector import STARTER
from judgeflow.detect.manifest import MANIFEST
from judgeflow.detect.members import HEAD
from judgeflow.detect.recipe import load_recipe
from judgeflow.detect.training import train
from judgeflow.reconstruct.local_judge import REVISION  # the same encoder, downloaded once
from judgeflow.storage import write_stored
from judgeflow.tables.read import read_annotations

DATA = (
    "Model-labelled tweets from the corpus of Flaccavento et al. (COLING 2025), which the task's"
    " tweets were drawn from, so this detector counts as the task's Open run"
)

with TemporaryDirectory() as temporary:
    work = Path(temporary)
    rows = read_annotations(write(work / "labels.csv", labelled(Path(sys.argv[1]))), need_text=True)
    recipe = load_recipe("probe")
    manifest = train(rows, recipe, work / "detector", recipe_name="probe", data_name=DATA)

    # Only the head ships; the encoder downloads on first use.
    (member,) = manifest.members
    member.encoder, member.revision = recipe.members[0].encoder, REVISION
    shutil.rmtree(STARTER, ignore_errors=True)
    (STARTER / member.folder).mkdir(parents=True)
    for name in (f"{member.folder}/{HEAD}", "README.md"):
        shutil.copyfile(work / "detector" / name, STARTER / name)
    write_stored(STARTER / MANIFEST, manifest)
    print((STARTER / "README.md").read_text())
