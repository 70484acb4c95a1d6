"""Load an encoder in the form in which this machine runs it fastest."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from judgeflow.local import hub, int8
from judgeflow.local.widening import widen


def fastest(
    load: Callable[[torch.dtype], Any], read: Callable[[Any, str], object], half_size: bool = True
) -> Any:
    """`read` gives a model a text. With `half_size`, no weight takes over 16 bits on any device."""
    if hub.precision() != torch.float32:
        return load(hub.precision())
    if int8.is_available():
        model = load(torch.float32).eval()
        int8.convert(model, partial(read, model))
        return model
    if not half_size:
        return load(torch.float32)
    widen(model := load(torch.bfloat16))
    return model
