"""Rebuild the model that reads claims, in about 10 minutes: python scripts/build_claims.py DATA

A LoRA adapter learns to put one point's wordings together and to tell a dispute's sides apart.
Then heads are fitted on it: one for the side, and one that tells matters of fact from values.
"""

import random
import sys
from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from model_labels import DATA, read
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression
from torch.nn import functional

from judgeflow.board.models import BUNDLED, SIDES
from judgeflow.board.reader import HEADS, Reader
from judgeflow.local import hub
from judgeflow.local.encoder import Encoder
from judgeflow.reconstruct.local_judge import EMBEDDER

STEPS, WARM_UP, TEMPERATURE, MOST_TOKENS = 450, 15, 0.1, 48
LAYERS = ["q", "k", "v", "o", "intermediate.dense", "output.dense"]


class Sentence(NamedTuple):
    text: str
    topic: str
    side: int
    points: set[str]


def held_out_topics(rows: list[dict]) -> list[str]:
    return sorted({row["topic"] for row in rows})[2::6]


def by_topic(rows: list[dict], column: str) -> list[list[Sentence]]:
    topics = defaultdict(list)
    for row in rows:
        points = set(filter(None, row[column].split(" | ")))
        topics[row["topic"]].append(
            Sentence(row["proposition"], row["topic"], int(row["stance"]), points)
        )
    return list(topics.values())


def batches(data: Path):
    rng, argkp = random.Random(0), read(data / "public" / "argkp_train.csv")
    held_out = held_out_topics(argkp)
    debates = by_topic([row for row in argkp if row["topic"] not in held_out], "key_points")
    disputes = by_topic(read(DATA / "disputes.csv"), "point")
    opposites = [
        [Sentence(row[column], row["id"], side, set()) for column, side in SIDE_OF.items()]
        for row in read(DATA / "viral_posts.csv")
        if row["opposite"]
    ]
    while True:
        batch = rng.sample(rng.choice(debates), 20)
        points = sorted({(point, each.side) for each in batch for point in each.points})
        batch += [Sentence(point, batch[0].topic, side, {point}) for point, side in points][:8]
        yield batch + rng.choice(disputes) + [s for pair in rng.sample(opposites, 3) for s in pair]


SIDE_OF = {"proposition": 1, "opposite": -1}


def encode(encoder: Encoder, texts: list[str]) -> torch.Tensor:
    rows = [row[:-1][: MOST_TOKENS - 1] + row[-1:] for row in encoder.tokenize(texts)]
    order, means = np.argsort([len(row) for row in rows]), []
    with hub.autocast():
        for part in np.array_split(order, max(1, len(rows) // 20)):
            batch = encoder.pad([rows[at] for at in part])
            mask = batch["attention_mask"][..., None]
            means.append((encoder.model(**batch)[0].float() * mask).sum(1) / mask.sum(1))
    return torch.cat(means)[np.argsort(order)]


def loss(batch: list[Sentence], points: torch.Tensor, sides: torch.Tensor) -> torch.Tensor:
    def table(relation) -> torch.Tensor:
        return torch.tensor([[a is not b and relation(a, b) for b in batch] for a in batch])

    same = table(lambda a, b: bool(a.points & b.points) and a[1:3] == b[1:3])
    itself = torch.eye(len(batch), dtype=torch.bool)
    logs = (points @ points.T / TEMPERATURE).masked_fill(itself, -1e4).log_softmax(1)
    together = -((logs * same).sum(1) / same.sum(1).clamp(min=1))[same.any(1)].mean()
    topic, agree = table(lambda a, b: a.topic == b.topic), table(lambda a, b: a.side == b.side)
    errors = functional.binary_cross_entropy_with_logits(
        sides @ sides.T, agree.float(), reduction="none"
    )
    return together + 2 * ((errors * topic).sum(1) / topic.sum(1)).mean()


def train_adapter(data: Path) -> None:
    hub.import_bitsandbytes()
    from peft import LoraConfig, get_peft_model

    encoder = Encoder(EMBEDDER[0], revision=EMBEDDER[1], dtype=torch.float32)
    torch.manual_seed(0)
    lora = LoraConfig(
        r=16,
        lora_alpha=32,
        target_modules=LAYERS,
        layers_to_transform=[*range(3, 12)],
        layers_pattern="layer",
    )
    encoder.model, head = get_peft_model(encoder.model, lora), torch.nn.Linear(768, SIDES)
    learning = [each for each in encoder.model.parameters() if each.requires_grad]
    optimizer = torch.optim.AdamW(
        [{"params": learning, "lr": 5e-4}, {"params": head.parameters(), "lr": 3e-3}]
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda at: min((at + 1) / WARM_UP, 1 - at / STEPS)
    )
    for batch in islice(batches(data), STEPS):
        means = encode(encoder, [each.text for each in batch])
        loss(batch, functional.normalize(means), head(means)).backward()
        torch.nn.utils.clip_grad_norm_([*learning, *head.parameters()], 1)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    card = (BUNDLED / "README.md").read_text()
    encoder.model.save_pretrained(BUNDLED)
    (BUNDLED / "README.md").write_text(card)


def fit_sides(data: Path, reader: Reader) -> dict[str, torch.Tensor]:
    taught = list(islice(batches(data), STEPS))
    texts = sorted({each.text for batch in taught for each in batch})
    states = dict(zip(texts, torch.tensor(reader.states(texts)[:, -768:]), strict=True))
    torch.manual_seed(0)
    head = torch.nn.Linear(768, SIDES)
    optimizer = torch.optim.AdamW(head.parameters(), 3e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    for batch in taught:
        means = torch.stack([states[each.text] for each in batch])
        loss(batch, functional.normalize(means), head(means)).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return head.state_dict()


def save_heads(data: Path) -> None:
    side = fit_sides(data, reader := Reader(BUNDLED))
    rows = read(DATA / "checkable.csv")
    states = reader.states([row["proposition"] for row in rows])
    shares = np.array([float(row["checkable"]) for row in rows])
    mean, spread = states.mean(0), states.std(0).clip(min=1e-3)
    # A label in between is half a yes and half a no.
    fitted = LogisticRegression(C=0.002, max_iter=1000).fit(
        np.tile((states - mean) / spread, (2, 1)),
        np.repeat([1, 0], len(rows)),
        np.concatenate([shares, 1 - shares]),
    )
    weight = fitted.coef_ / spread
    heads = {"checkable.weight": weight, "checkable.bias": fitted.intercept_ - weight @ mean}
    heads |= {f"side.{name}": each.numpy() for name, each in side.items()}
    save_file({name: each.astype(np.float32) for name, each in heads.items()}, BUNDLED / HEADS)


if __name__ == "__main__":
    train_adapter(Path(sys.argv[1]))
    save_heads(Path(sys.argv[1]))
