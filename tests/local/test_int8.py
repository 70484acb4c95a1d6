import pytest
import torch
from torch import nn

from judgeflow.local import int8

pytestmark = pytest.mark.skipif(not int8.is_available(), reason="needs an x86 processor")


@pytest.fixture
def layers():
    """With a few inputs far larger than the rest, as in a trained model."""
    torch.manual_seed(0)
    linear, inputs = nn.Linear(512, 256), torch.randn(300, 512) + 0.5
    inputs[:, :3] *= 200
    with torch.no_grad():
        linear.weight[:, :3] /= 200
        yield linear, int8.Int8Linear(linear, inputs[:50]), inputs[50:]


def test_it_is_within_a_few_hundredths_of_fp32(layers):
    exact, quick, inputs = layers
    assert (quick(inputs) - exact(inputs)).norm() < 0.025 * exact(inputs).norm()


@pytest.mark.parametrize("count", [4, 8, 12, 100])
def test_a_tokens_numbers_are_the_same_whatever_is_beside_it(layers, count):
    _, quick, inputs = layers
    assert torch.equal(quick(inputs[:count]), quick(inputs)[:count])


def test_converting_leaves_shared_weights_whole():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Embedding(256, 256), nn.Linear(256, 256, bias=False))
    model[1].weight, ids = model[0].weight, torch.arange(256)
    with torch.no_grad():
        exact = model(ids)
        int8.convert(model, lambda text: model(ids[: len(text)]))
        assert isinstance(model[1], int8.Int8Linear)
        assert (model(ids) - exact).norm() < 0.025 * exact.norm()


@pytest.mark.parametrize("kernel", [int8._as_product, int8._as_convolution])
@pytest.mark.parametrize("count", [1, 7, 100])
def test_either_kernel_sums_exactly(kernel, count):
    torch.manual_seed(0)
    weight, rows = torch.randint(-63, 64, (300, 260)), torch.randint(0, 256, (count, 260))
    multiply = kernel(weight.to(torch.int8), torch.full((300,), 0.5))
    assert torch.equal(multiply(rows.to(torch.uint8)), rows @ weight.T / 2)
