"""Which weights a local model name stands for, found without loading them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from judgeflow.errors import UserError
from judgeflow.files import PACKAGE
from judgeflow.store.files import digest, digest_files, read_stored

SMALL_BASE = "HuggingFaceTB/SmolLM2-360M-Instruct"
BUNDLED = PACKAGE / "bundled" / "generator"
TRAINED = Path("models/generator")
MANIFEST = "generator.json"
PEFT_CONFIG = "adapter_config.json"
PEFT_WEIGHTS = "adapter_model.safetensors"
CHECKER = "checker.safetensors"


class Manifest(BaseModel):
    """What `judgeflow finetune` records beside a standard peft adapter."""

    format: Literal[1] = 1
    four_bit: bool = False
    prompts: dict[str, str] = {}
    """By name, the templates that it was tuned on, where they are not the shipped ones."""


class PeftConfig(BaseModel):
    base_model_name_or_path: str
    revision: str | None = None


@dataclass(frozen=True)
class Weights:
    base: str
    revision: str | None = None
    adapter: Path | None = None
    four_bit: bool = False
    prompts: dict[str, str] = field(default_factory=dict)
    pinned: str | None = None
    """In a repeated run, the identity that they had."""
    named_base: str | None = None
    """In a repeated run, a base folder's path as it was first written."""

    @property
    def checker(self) -> Path | None:
        """A head that tells how fair the model's own sentences are."""
        return BUNDLED / CHECKER if self.adapter == BUNDLED else None

    def describe(self) -> str:
        if self.adapter == BUNDLED:
            return f"{self.base} with the bundled adapter"
        return f"{self.base} with the adapter in {self.adapter}" if self.adapter else self.base

    def identity(self) -> str:
        return self.pinned or self._identity_now()

    def check(self) -> None:
        is_here = not self.adapter or (self.adapter / PEFT_WEIGHTS).exists()
        if self.pinned and not (is_here and self._identity_now() == self.pinned):
            raise UserError(
                f"The run was made with {self.describe()}, and those weights are not here; import"
                " its cache export, or name another model"
            )

    def _identity_now(self) -> str:
        """Changes when the weights do. A base model's files are too large to read for this."""
        adapter = [self.adapter / name for name in (PEFT_CONFIG, PEFT_WEIGHTS) if self.adapter]
        adapter += [self.checker] if self.checker else []
        files = [
            (path.name, path.stat().st_size, path.stat().st_mtime)
            for path in sorted(Path(self.base).glob("*.*"))
        ]
        base = self.named_base or self.base
        return digest(base, self.revision, files, digest_files(adapter), self.four_bit)


def find_weights(name: str = "") -> Weights:
    """An adapter folder, a model folder or a hub name. By default the user's adapter, or ours."""
    folder = Path(name) if name else TRAINED if (TRAINED / PEFT_CONFIG).exists() else BUNDLED
    if not (folder / PEFT_CONFIG).exists():
        if not folder.is_dir() and (folder.is_absolute() or name.startswith(".")):
            raise UserError(f"There is no model folder {name}")
        return Weights(name)
    if not (folder / PEFT_WEIGHTS).exists():
        raise UserError(f"The adapter in {folder} has no {PEFT_WEIGHTS}")
    peft = read_stored(folder / PEFT_CONFIG, PeftConfig)
    ours = read_stored(folder / MANIFEST, Manifest) if (folder / MANIFEST).exists() else Manifest()
    return Weights(peft.base_model_name_or_path, peft.revision, folder, ours.four_bit, ours.prompts)
