"""Turn annotated tweets into the requests and answers that the generator is tuned on."""

import json
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from judgeflow.config import Config
from judgeflow.llm.protocol import Request
from judgeflow.local import hub
from judgeflow.local.language_model import LanguageModel
from judgeflow.local.sampling import answer
from judgeflow.local.weights import BUNDLED, SMALL_BASE, Weights, find_weights
from judgeflow.progress import Progress
from judgeflow.reconstruct.cleaning import unwrap, words
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.records import Annotation, Argument
from judgeflow.store.files import digest, replacing

Example = tuple[Request, str]


def hold_out(
    rows: Sequence[Annotation], share: float, seed: int
) -> tuple[list[Annotation], list[Annotation]]:
    """Split by tweet, so that no annotator's answer gives away another's."""
    tweets = sorted({words(row.text) for row in rows})
    held = set(random.Random(seed).sample(tweets, round(share * len(tweets))))
    return (
        [row for row in rows if words(row.text) not in held],
        [row for row in rows if words(row.text) in held],
    )


def examples(row: Annotation, prompts: Prompts, turn: int, schemes_every: int = 3) -> list[Example]:
    """One for each reconstruction, under one prompt, which a batch computes once.

    Where the config samples with a scheme, a tweet meets the plain, the scheme-conditioned and the
    label-neutral prompt in turn, so that all that `run` sends is covered at the cost of one.
    Otherwise it always meets the plain prompt with its label, as in ArgMine FN.
    """
    varied = bool(prompts.generator.scheme_samples)
    scheme = row.scheme if varied and (turn % 3 == 1 or turn % 6 == 5) else None
    neutral = varied and turn % 3 == 2
    taught = [
        (
            prompts.generate(Argument(row.text, None if neutral else each.role, scheme)),
            unwrap(each.text),
        )
        for each in row.references
    ]
    if varied and row.scheme and (turn - 1) % schemes_every == 0:
        taught.append((prompts.choose_scheme(row.text), row.scheme))
    return taught


def with_schemes(
    rows: Sequence[Annotation], config: Config, base: Weights, draft: Path, progress: Progress
) -> list[Annotation]:
    """Where the data names no scheme, keep the choice that the model makes before tuning.

    Tuned on sentences alone, it would forget how to choose and how to use a scheme. The small
    default base cannot choose untuned, so the bundled generator does that for it.
    """
    lacking = [row.text for row in rows if not row.scheme]
    if not (lacking and config.generator.scheme_samples):
        return list(rows)
    weights = find_weights(str(BUNDLED)) if base.base == SMALL_BASE else base
    prompts = Prompts(config, weights.prompts)
    kept = draft / f"{digest(weights.identity(), prompts.identity(), lacking)}.schemes"
    if not kept.exists():
        with replacing(kept) as file:
            json.dump(_choose(lacking, weights, prompts, progress), file)
        hub.release_memory()
    chosen = json.loads(kept.read_bytes())
    return [replace(row, scheme=row.scheme or chosen.get(row.text)) for row in rows]


def _choose(
    texts: list[str], weights: Weights, prompts: Prompts, progress: Progress
) -> dict[str, str]:
    # Not the model that learns: on a CPU, 4-bit layers that have run inference pass no gradient.
    chooser, chosen = LanguageModel.for_inference(weights), {}
    for done, text in enumerate(texts, 1):
        request = prompts.choose_scheme(text)
        if len(chooser.prompt_tokens(request.messages)) <= chooser.longest_prompt:
            chosen[text] = answer(chooser, [(request, 0)])[0].text
        progress.update("Choosing schemes", done, len(texts))
    return chosen
