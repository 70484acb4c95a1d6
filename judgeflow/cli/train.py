"""`judgeflow train` and `judgeflow finetune`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from judgeflow.cli.options import Assignments, ConfigFile, File, IdColumn, TextColumn
from judgeflow.cli.terminal import Bars, progress_bars, say
from judgeflow.config import load_config
from judgeflow.corrections import read_corrected
from judgeflow.detect.detector import TRAINED as DETECTOR
from judgeflow.local.weights import TRAINED as GENERATOR
from judgeflow.overrides import overrides
from judgeflow.posts.rows import Columns

Output = Annotated[Path, Option("--output", "-o")]
Epochs = Annotated[int | None, Option(min=1, help="In place of the paper's number.")]
Corrected = Annotated[bool, Option("--corrections", help="Also learn from corrections.csv.")]


class Objective(StrEnum):
    binary_f1 = "binary_f1"
    overlap = "overlap"


def train(
    file: File,
    output: Output = DETECTOR,
    recipe: Annotated[
        str, Option(help="run1, run2, open, argmine-hard, argmine-soft, probe, or a TOML file.")
    ] = "run2",
    encoder: Annotated[str | None, Option(help="A backbone, by name or path.")] = None,
    epochs: Epochs = None,
    objective: Annotated[Objective | None, Option(help="What the threshold is tuned for.")] = None,
    corrections: Corrected = False,
    assignments: Assignments = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
) -> None:
    """Train a detector on labelled tweets."""
    from judgeflow.training.recipe import load_recipe

    plan = load_recipe(recipe, encoder, epochs, overrides(assignments))
    if objective:
        plan = plan.model_copy(update={"objective": objective.value})
    rows = read_corrected(file, corrections, Columns(text_column, id_column), (), Bars())

    from judgeflow.training import card, detector

    with progress_bars() as progress:
        manifest = detector.train(
            rows,
            plan,
            output,
            recipe_name=Path(recipe).stem,
            data_name=file.name,
            progress=progress,
        )
    for line in card.score_lines(manifest, plan):
        say(line)
    use = (
        "`judgeflow run` now uses it" if output == DETECTOR else f"use it with --detector {output}"
    )
    say(f"Saved the detector and its model card in {output}; {use}.", "bold")


def finetune(
    file: File,
    output: Output = GENERATOR,
    base: Annotated[
        str | None, Option(help="By default Llama-3.1-8B on a GPU that holds it, else SmolLM2.")
    ] = None,
    four_bit: Annotated[
        bool | None, Option("--4bit/--no-4bit", help="NF4 weights. By default on CUDA alone.")
    ] = None,
    epochs: Epochs = None,
    rank: Annotated[int | None, Option(min=1, help="LoRA rank, 16 by default.")] = None,
    learning_rate: Annotated[float | None, Option(min=0, help="2e-4 by default.")] = None,
    held_out: Annotated[
        float | None, Option(min=0, max=0.5, help="Share of tweets to measure on, 0.1 by default.")
    ] = None,
    config: ConfigFile = None,
    corrections: Corrected = False,
    assignments: Assignments = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
) -> None:
    """Tune the local generator on reconstructions."""
    from judgeflow.reconstruct.schemes import load_schemes

    loaded, columns = load_config(config, overrides(assignments)), Columns(text_column, id_column)
    rows = read_corrected(file, corrections, columns, load_schemes(loaded.schemes), Bars())

    from judgeflow.training import generator, lora

    chosen = {"epochs": epochs, "rank": rank, "learning_rate": learning_rate, "held_out": held_out}
    given: dict[str, Any] = {name: value for name, value in chosen.items() if value is not None}
    settings = lora.Settings(base, four_bit, **given)
    with progress_bars() as progress:
        generator.finetune(rows, loaded, settings, output, data_name=file.name, progress=progress)
    use = "`local` now means it" if output == GENERATOR else f"use it as the model local:{output}"
    say(f"Saved the adapter and its model card in {output}; {use}.", "bold")
