"""A run's `settings/`: all that it takes to repeat the run from another folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import tomli_w
from pydantic import BaseModel

from judgeflow.config import CONFIG, Config
from judgeflow.detect.detector import OTHER_LANGUAGES, Detector
from judgeflow.detect.manifest import MANIFEST
from judgeflow.files import read_text, shipped
from judgeflow.llm.roster import Roster
from judgeflow.local.weights import BUNDLED, Weights
from judgeflow.reconstruct.schemes import scheme_files
from judgeflow.store.files import read_stored

EXAMPLES, DETECTOR, WEIGHTS = "examples.jsonl", "detector", "weights.json"
OURS = Path("bundled")  # in place of a path that depends on where judgeflow is installed
HEAD = "# Repeat this run with: judgeflow run FILE -c <this file>\n"

Files = dict[str, str]


class Pinned(BaseModel):
    """What each local model's name stood for, so that its replies are found without it."""

    format: Literal[1] = 1
    weights: dict[str, Weights]


def config_file(config: Config, roster: Roster, chains: dict[str, list[str]]) -> Files:
    """`chains` are those in force, without the entries that were skipped."""
    settings = config.model_dump(mode="json", exclude={"cache", "prompts", "schemes"})
    for role, names in chains.items():
        settings[role]["models"] = names
    named = {
        name.partition(":")[0] for r in ("generator", "judge") for name in settings[r]["models"]
    }
    settings["providers"] = {
        name: table | {"api_key_env": table["api_key_env"] or ""}
        for name, table in settings["providers"].items()
        if name in named
    }
    settings |= {"repeat": True, "max_cost": roster.budget.cap}
    settings["examples"] = EXAMPLES if config.examples else None
    return {CONFIG.name: HEAD + tomli_w.dumps(_without_none(settings))}


def _without_none(table: dict[str, Any]) -> dict[str, Any]:
    kept = ((name, value) for name, value in table.items() if value is not None)
    return {name: _without_none(v) if isinstance(v, dict) else v for name, v in kept}


def prompt_files(config: Config) -> Files:
    paths = {f"walton_schemes/{path.name}": path for path in scheme_files(config.schemes).values()}
    for path in shipped("prompts").glob("*.j2"):
        edited = config.prompts / path.name
        paths[f"prompts/{path.name}"] = edited if edited.exists() else path
    return {name: read_text(path) for name, path in paths.items()}


def detector_files(detector: Detector) -> Files:
    """Without its weights, which cached detections do not need."""
    names = [MANIFEST, f"{OTHER_LANGUAGES}/{MANIFEST}"]
    return {
        f"{DETECTOR}/{name}": read_text(detector.folder / name)
        for name in names
        if (detector.folder / name).exists()
    }


def find_detector(config: Config) -> Detector:
    """The one that is named, unless a repeated run used another."""
    if not (config.home and (config.home / DETECTOR).is_dir() and config.keeps_detector):
        return Detector(config.detector)
    recorded = Detector(config.home / DETECTOR)
    is_here = config.detector == "starter" or Path(config.detector or "", MANIFEST).is_file()
    named = Detector(config.detector) if is_here else recorded
    return named if named.id == recorded.id else recorded


def weights_file(roster: Roster) -> Files:
    pinned = {}
    for name, model in roster.models.items():
        if weights := model.host.weights:
            adapter = OURS if weights.adapter == BUNDLED else weights.adapter
            base = Path(weights.base)
            pinned[name] = replace(
                weights,
                base=str(base.resolve()) if base.is_dir() else weights.base,
                named_base=weights.named_base or weights.base,
                adapter=adapter if adapter in (OURS, None) else adapter and adapter.resolve(),
                pinned=str(model.host.identity),
            )
    return {WEIGHTS: Pinned(weights=pinned).model_dump_json(indent=2)} if pinned else {}


def pinned_weights(config: Config) -> dict[str, Weights]:
    if not (config.home and (config.home / WEIGHTS).exists()):
        return {}
    return {
        name: replace(weights, adapter=BUNDLED) if weights.adapter == OURS else weights
        for name, weights in read_stored(config.home / WEIGHTS, Pinned).weights.items()
    }
