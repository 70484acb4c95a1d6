"""A recipe says what to train and how to decide. The defaults are FAST-NU's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from judgeflow.detect.manifest import Normalisation
from judgeflow.errors import UserError
from judgeflow.files import Strict, read_toml, validated
from judgeflow.overrides import merged

RECIPES = Path(__file__).with_name("recipes")

Share = Annotated[float, Field(ge=0, le=1)]
Objective = Literal["binary_f1", "overlap"]


class Training(Strict):
    epochs: PositiveInt = 10
    patience: PositiveInt = 3
    stop_on: Literal["binary", "three_class"] = "binary"
    batch_size: PositiveInt = 8
    accumulation: PositiveInt = 4
    learning_rate: PositiveFloat = 2e-5
    layer_decay: Share = 0.9
    weight_decay: Share = 0.01
    schedule: Literal["cosine", "linear"] = "cosine"
    warmup: Share = 0.1
    sampler_exponent: Share = 0.7
    class_weights: bool = False
    label_smoothing: Share = 0.1
    reinit_layers: NonNegativeInt = 2


class Member(Strict):
    name: str = Field(pattern=r"^[\w-]+$")
    encoder: str
    probe_layers: list[PositiveInt] = []
    """If set, the encoder stays frozen, and a linear head reads these hidden layers."""
    kl_weight: Share = 0.0
    rdrop_weight: float = Field(default=0.0, ge=0)
    seed: int = 42
    normalisation: Normalisation = "bertweet"
    lowercase: bool = False

    @model_validator(mode="after")
    def _as_the_hub_names_it(self) -> Self:
        """A model's name on the hub says whether it is uncased. A folder's name says nothing."""
        if "lowercase" not in self.model_fields_set and not Path(self.encoder).is_dir():
            self.lowercase = "uncased" in self.encoder.lower()
        return self


class Recipe(Strict):
    format: Literal[1] = 1
    members: list[Member] = Field(min_length=1)
    training: Training = Training()
    dev_share: float = Field(default=0.2, ge=0, le=0.5)
    """0 is for probes alone, which predict every row out of fold."""
    seed: int = 42
    calibrate: bool = True
    threshold: bool = True
    objective: Objective = "binary_f1"
    select_members: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len({member.name for member in self.members}) < len(self.members):
            raise ValueError("each member needs its own name")
        if not self.dev_share and not all(member.probe_layers for member in self.members):
            raise ValueError("a fine-tuned member needs a dev_share above 0")
        return self


def load_recipe(
    name: str,
    encoder: str | None = None,
    epochs: int | None = None,
    over: Mapping[str, Any] | None = None,
) -> Recipe:
    """A built-in recipe by name, or a TOML file. `encoder` swaps the members' backbone."""
    built_in = {path.stem: path for path in sorted(RECIPES.glob("*.toml"))}
    path = built_in.get(name, Path(name))
    if not path.is_file():
        raise UserError(f"Unknown recipe '{name}': use {', '.join(built_in)} or a TOML file")
    recipe = read_toml(path, Recipe)
    if over:
        recipe = validated(merged(recipe.model_dump(exclude_unset=True), over), Recipe)
    if epochs:
        recipe.training.epochs = epochs
    if encoder:
        for member in recipe.members:
            member.encoder = encoder
            if not Path(encoder).is_dir():  # which may well be a copy of the member's own
                member.lowercase = "uncased" in encoder.lower()
    return recipe
