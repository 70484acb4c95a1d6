"""Multiply in 8-bit integers, which an x86 processor does several times as fast as in fp32.

Each token is scaled by itself and integer sums are exact, so no text changes another's numbers.
The weights are converted in memory, and stay on disk as they were.
"""

import ctypes
import mmap
import platform
import sys
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import nn

from judgeflow.local import hub

NARROWEST = 256  # a smaller matrix gains nothing
SLICE = 2**18  # weights that are converted at once, so that they stay in the processor's cache
EXACT_ONE_IN = 48  # inputs; the few that grow large would leave no precision for the others
SMOOTHING = 0.25  # how far the range of the other inputs is moved into the weights
# Which inputs grow large is a property of the model, so any varied text shows them.
SAMPLE = (
    'BREAKING: 3,000 new cases in Texas (up 12%) and the Governor says "no big deal"?! #Resign'
    " @USER HTTPURL why is nobody asking who paid for it... lol. A government that cared about"
    " children would not have cut school meals."
)
PLAIN_FP32: tuple[Any, ...] = 1.0, 0, torch.float32, "none", [], ""  # a kernel's output, untouched
ONE_BY_ONE = [1, 1], [0, 0], [1, 1], 1  # a convolution's stride, padding, dilation and groups

Kernel = Callable[[torch.Tensor], torch.Tensor]
"""From rows of bytes to their products with a matrix."""


def is_available() -> bool:
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return is_x86 and hub.device().type == "cpu" and torch.backends.mkldnn.is_available()


@torch.no_grad()
def convert(model: nn.Module, read_sample: Callable[[str], object]) -> None:
    """Replace the linear layers that run when `read_sample` gives the model a text."""
    linears = {
        name: module
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear) and min(module.weight.shape) >= NARROWEST
    }
    uses = Counter(each.data_ptr() for _, each in model.named_parameters(remove_duplicate=False))
    pending = {
        name: _Pending(linear, is_shared=uses[linear.weight.data_ptr()] > 1)
        for name, linear in linears.items()
    }
    for name in linears:
        model.set_submodule(name, pending[name])
    read_sample(SAMPLE)
    for name, linear in linears.items():
        model.set_submodule(name, pending[name].converted or linear)


class _Pending(nn.Module):
    def __init__(self, linear: nn.Linear, is_shared: bool) -> None:
        super().__init__()
        self._linear, self._is_shared = linear, is_shared
        self.converted: nn.Module | None = None

    def forward(self, input: torch.Tensor) -> Any:
        if not self.converted:
            self.converted = Int8Linear(self._linear, input.reshape(-1, input.shape[-1]))
            if not self._is_shared:
                _let_go_of(self._linear.weight)
        return self.converted(input)


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, typical: torch.Tensor) -> None:
        """`typical` has a row of inputs for each token of a sample."""
        super().__init__()
        weight, (outputs, inputs) = linear.weight.data, linear.weight.shape
        centre = typical.mean(0)
        spread = (typical - centre).abs().amax(0)
        self._exact = spread.topk(inputs // EXACT_ONE_IN).indices
        stretch = spread.clamp(min=spread.median().clamp(min=1e-5)) ** SMOOTHING
        self._shrink = (1 / stretch).index_fill(0, self._exact, 0)
        self._shift = -centre * self._shrink
        stretch[self._exact] = centre[self._exact] = 0

        whole = torch.empty(outputs, inputs, dtype=torch.int8)
        scales, self._bias = torch.empty(outputs), torch.empty(outputs)
        largest, kernel = (127, _as_product) if _has_vnni() else (63, _as_convolution)
        # The weights of the exact inputs, and then those of the foot of a token's range.
        self._beside = torch.empty(len(self._exact) + 1, outputs)
        for start in range(0, outputs, size := max(1, SLICE // inputs)):
            rows = slice(start, start + size)
            part = weight[rows].to(torch.float32, copy=True)
            self._bias[rows] = part @ centre
            self._beside[:-1, rows] = part.index_select(1, self._exact).T
            scales[rows] = part.mul_(stretch).abs().amax(1).clamp_(min=1e-12) / largest
            whole[rows] = part.mul_(1 / scales[rows, None]).round_()
            self._beside[-1, rows] = part.sum(1) * scales[rows]
        if linear.bias is not None:
            self._bias += linear.bias.data
        self._multiply = kernel(whole, scales)

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        tokens = input.reshape(-1, input.shape[-1])
        rows = torch.addcmul(self._shift, tokens, self._shrink)
        low, high = rows.amin(1, keepdim=True), rows.amax(1, keepdim=True)
        step = (high - low).clamp_(min=1e-12) / 255
        torch.addcdiv(0.5 - low / step, rows, step, out=rows)  # the half makes truncation round
        product = self._multiply(rows.to(torch.uint8))
        torch.addcmul(self._bias, product, step, out=product)
        product.addmm_(torch.cat([tokens[:, self._exact], low], 1), self._beside)
        return product.view(*input.shape[:-1], -1)


def _as_product(weight: torch.Tensor, scales: torch.Tensor) -> Kernel:
    packed = torch.ops.onednn.qlinear_prepack(weight, None)
    matrix = packed, scales, torch.zeros(1, dtype=torch.long), None
    return lambda rows: torch.ops.onednn.qlinear_pointwise(rows, 1.0, 0, *matrix, *PLAIN_FP32)


def _as_convolution(weight: torch.Tensor, scales: torch.Tensor) -> Kernel:
    """Without VNNI a product rearranges its matrix at every call, and a convolution does not."""
    ops = torch.ops.onednn
    packed = ops.qconv_prepack(weight[:, :, None, None], scales, 1.0, 0, *ONE_BY_ONE, None)
    matrix = packed, scales, torch.zeros(1, dtype=torch.long), None

    def multiply(rows: torch.Tensor) -> torch.Tensor:
        image = rows[None, :, None].permute(0, 3, 1, 2)
        product: torch.Tensor = ops.qconv2d_pointwise(
            image, 1.0, 0, *matrix, *ONE_BY_ONE, *PLAIN_FP32
        )
        return product.permute(0, 2, 3, 1).reshape(len(rows), -1)

    return multiply


@cache
def _has_vnni() -> bool:
    """Without it, pairs of products are summed in 16 bits, which full bytes overflow."""
    multiply = _as_product(torch.full((64, 64), 127, dtype=torch.int8), torch.ones(64))
    return bool((multiply(torch.full((4, 64), 255, dtype=torch.uint8)) == 64 * 127 * 255).all())


def _let_go_of(weight: torch.Tensor) -> None:
    """Weights are pages of a mapped file, which count as our memory until all of it is closed."""
    if sys.platform == "linux":
        skipped = -weight.data_ptr() % mmap.PAGESIZE
        size = (weight.nbytes - skipped) // mmap.PAGESIZE * mmap.PAGESIZE
        start = ctypes.c_void_p(weight.data_ptr() + skipped)
        ctypes.CDLL(None).madvise(start, ctypes.c_size_t(size), mmap.MADV_DONTNEED)
