"""Score statements with a linear head on a chat model's hidden layers.

The head reads the base model, without its adapter, where the statement ends and where the answer
would begin. That tells more than the answer itself does.
"""

from collections.abc import Sequence

import torch

from judgeflow.local.language_model import LanguageModel
from judgeflow.local.tree import Tree

Chat = list[dict[str, str]]

LAYERS = 20, 24


@torch.inference_mode()
def features(model: LanguageModel, chats: Sequence[Chat]) -> torch.Tensor:
    """A row for each chat, whose last message ends with the statement."""
    tree, ends, starts = Tree(model.model), [], []
    for chat in chats:
        tokens = model.prompt_tokens(chat)
        nodes = tree.add(tokens)
        ends.append(nodes[-2 - tokens[::-1].index(model.tokenizer.eos_token_id)])
        starts.append(nodes[-1])
    with model.model.disable_adapter():
        lower, upper = tree.states(LAYERS)
    return torch.cat([lower[ends], upper[starts], upper[ends]], dim=1).float().cpu()


def scores(
    model: LanguageModel, head: dict[str, torch.Tensor], chats: Sequence[Chat]
) -> list[float]:
    """From 0 to 1."""
    return (features(model, chats) @ head["weight"] + head["bias"]).clamp(0, 1).tolist()
