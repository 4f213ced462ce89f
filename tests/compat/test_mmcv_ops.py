import pytest
import torch
from torch.nn.functional import conv2d

import mmcrmot  # noqa: F401  (installs the stand-in)


def test_nms_drops_the_weaker_of_two_overlapping_boxes():
    from mmcv.ops import nms

    boxes = torch.tensor([[0, 0, 10, 10], [1, 1, 11, 11], [20, 20, 30, 30]]).float()
    assert nms(boxes, torch.tensor([0.5, 0.9, 0.1]), 0.5)[1].tolist() == [1, 2]


def test_deformable_convolutions_without_offsets_are_plain_ones():
    from mmcv.ops import DeformConv2dPack, ModulatedDeformConv2dPack

    x = torch.randn(1, 2, 6, 6, generator=torch.Generator().manual_seed(0))
    # A new modulated layer has a mask of sigmoid(0).
    for kind, mask in ((DeformConv2dPack, 1), (ModulatedDeformConv2dPack, 0.5)):
        layer = kind(2, 3, 3, stride=2, padding=1, bias=False)
        torch.testing.assert_close(layer(x), mask * conv2d(x, layer.weight, None, 2, 1))


def test_roi_align_averages_its_region():
    from mmcv.ops import RoIAlign

    ramp = torch.arange(8.0).expand(1, 1, 8, 8)
    assert RoIAlign(1)(ramp, torch.tensor([[0, 2, 2, 6, 6.0]])).item() == pytest.approx(3.5)


def test_other_operators_say_what_they_need():
    from mmcv.ops import box_iou_rotated

    with pytest.raises(NotImplementedError, match="compiled mmcv"):
        box_iou_rotated(torch.ones(1, 5), torch.ones(1, 5))
