"""Compute in fp32 from weights that stay in bf16, for processors without bf16.

That halves a model's memory. Its numbers are those of fp32, and so is its speed, as each slice of
a matrix is widened while it is in the processor's cache.
"""

import torch
from torch import nn
from torch.nn import functional

SLICE = 2**19  # weights


class WideningLinear(nn.Linear):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        rows = SLICE // self.in_features if input.is_cpu else self.out_features
        slices = [functional.linear(input, part.float()) for part in self.weight.split(rows)]
        output = torch.cat(slices, dim=-1)
        return output if self.bias is None else output + self.bias


class WideningEmbedding(nn.Embedding):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return super().forward(input).float()


WIDENING = {nn.Linear: WideningLinear, nn.Embedding: WideningEmbedding}


def widen(model: nn.Module) -> None:
    for module in model.modules():
        if type(module) in WIDENING:
            module.__class__ = WIDENING[type(module)]
        else:
            for tensor in (*module.parameters(recurse=False), *module.buffers(recurse=False)):
                if tensor.is_floating_point():
                    tensor.data = tensor.data.float()
