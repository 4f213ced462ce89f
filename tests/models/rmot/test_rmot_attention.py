import pytest
import torch

from mmcrmot.models.rmot.attention import DeformableAttention, MultiScaleDeformableAttention


@pytest.mark.parametrize("seed", range(30))
@torch.no_grad()
def test_it_equals_mmcv_inside_outside_and_on_the_edge_of_the_maps(seed):
    torch.manual_seed(seed)
    levels, heads, points, batch = torch.randint(1, 5, (4,)).tolist()
    shapes = torch.randint(1, 7, (levels, 2))
    width = 4 * heads
    settings = dict(num_heads=heads, num_levels=levels, num_points=points, batch_first=True)
    ours = DeformableAttention(width, **settings).eval()
    ours.attention_weights.weight.normal_()
    # With no spread, offsets are whole cells, which puts samples exactly on borders.
    ours.sampling_offsets.weight.normal_(std=(0, 0.3, 10)[seed % 3])
    theirs = MultiScaleDeformableAttention(width, **settings).eval()
    theirs.load_state_dict(ours.state_dict())
    inputs = dict(
        query=torch.randn(batch, 9, width),
        query_pos=torch.randn(batch, 9, width),
        value=torch.randn(batch, int(shapes.prod(1).sum()), width),
        reference_points=torch.randint(5, (batch, 9, levels, (2, 4)[seed % 2])) / 4,
        spatial_shapes=shapes,
    )
    torch.testing.assert_close(ours(**inputs), theirs(**inputs), rtol=0, atol=1e-4)
