"""Turn annotated tweets into the requests and answers that the generator is tuned on."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from judgeflow.llm.protocol import Request
from judgeflow.llm.weights import BUNDLED, PEFT_CONFIG, SMALL_BASE, Weights, find_weights
from judgeflow.local.language_model import LanguageModel
from judgeflow.progress import Progress
from judgeflow.reconstruct.cleaning import unwrap, words
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.records import Annotation

Lesson = tuple[Request, str]

CHOICES_A_BATCH = 16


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


def lessons(rows: Sequence[Annotation], prompts: Prompts, epoch: int) -> Iterator[Lesson]:
    """One lesson for each reconstruction, and a scheme choice for every third tweet.

    A tweet meets the plain, the scheme-conditioned and the label-neutral prompt in turn, one an
    epoch, so that all that `run` sends is covered at the cost of one. Its reconstructions share
    that prompt, which a batch computes once.
    """
    for turn, row in enumerate(rows, epoch):
        scheme = row.scheme if turn % 3 == 1 or turn % 6 == 5 else None
        for reference in row.references:
            role = None if turn % 3 == 2 else reference.role
            yield prompts.generate(row.text, role, scheme), unwrap(reference.text)
        if row.scheme and turn % 3 == 1:
            yield prompts.choose_scheme(row.text), row.scheme


def with_schemes(
    rows: Sequence[Annotation], prompts: Prompts, base: Weights, progress: Progress
) -> list[Annotation]:
    """Where the data names no scheme, keep the choice that the model makes before tuning.

    Tuned on sentences alone, it would forget how to choose and how to use a scheme. The model
    that chooses is loaded apart from the one that learns: on a CPU, 4-bit layers that have run
    inference pass no gradient.
    """
    lacking = [row.text for row in rows if not row.scheme]
    if not lacking:
        return list(rows)
    has_adapter = base.base == SMALL_BASE and (BUNDLED / PEFT_CONFIG).exists()
    chooser = LanguageModel.for_inference(find_weights(str(BUNDLED)) if has_adapter else base)
    chosen: dict[str, str] = {}
    for start in range(0, len(lacking), CHOICES_A_BATCH):
        texts = lacking[start : start + CHOICES_A_BATCH]
        answers = chooser.answer([(prompts.choose_scheme(text), [0]) for text in texts])
        chosen |= {text: each[0].text for text, each in zip(texts, answers, strict=True) if each}
        progress.update("Choosing schemes", start + len(texts), len(lacking))
    return [replace(row, scheme=row.scheme or chosen.get(row.text)) for row in rows]
