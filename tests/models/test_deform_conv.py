import pytest
import torch
from torchvision.ops import deform_conv2d

from mmcrmot.models.layers.deform_conv import DeformConv, gathered_deform_conv


def operands(shape, reach, seed):
    generator = torch.Generator().manual_seed(seed)
    count, channels, height, width = shape

    def draw(*size):
        return torch.randn(*size, generator=generator, dtype=torch.float64)

    offsets, mask = reach * draw(count, 18, height, width), draw(count, 9, height, width).sigmoid()
    return draw(*shape), offsets, mask, draw(5, channels, 3, 3), draw(5)


def by_torchvision(inputs, offsets, mask, weight, bias):
    return deform_conv2d(inputs, offsets, weight, bias, padding=1, mask=mask)


@pytest.mark.parametrize("reach", [0, 0.7, 30])
@pytest.mark.parametrize("shape", [(1, 1, 1, 1), (3, 4, 5, 7), (2, 64, 30, 40)])
def test_outputs_equal_torchvisions(shape, reach):
    arguments = operands(shape, reach, seed=0)
    torch.testing.assert_close(gathered_deform_conv(*arguments), by_torchvision(*arguments))


@pytest.mark.parametrize("reach", [0.3, 4])
def test_gradients_equal_torchvisions(reach):
    arguments = [tensor.requires_grad_() for tensor in operands((2, 3, 6, 5), reach, seed=1)]
    ours, theirs = (
        torch.autograd.grad(function(*arguments).square().sum(), arguments)
        for function in (gathered_deform_conv, by_torchvision)
    )
    torch.testing.assert_close(ours, theirs)


def test_a_new_layer_is_half_a_plain_convolution():
    layer, inputs = DeformConv(3, 4), torch.randn(2, 3, 6, 5)
    plain = torch.nn.functional.conv2d(inputs, layer.weight / 2, layer.bias, padding=1)
    torch.testing.assert_close(layer(inputs), plain)
