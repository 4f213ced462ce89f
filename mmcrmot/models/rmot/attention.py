"""Deformable attention without a compiled operator: quick on a CPU, and never waiting on a GPU."""

from functools import lru_cache
from typing import Any

import torch
from mmcv.ops import MultiScaleDeformableAttention, multi_scale_deform_attn
from torch import Tensor
from torch.nn.functional import embedding_bag


def sample_and_sum(
    values: Tensor, shapes: list[list[int]], x: Tensor, y: Tensor, weights: Tensor
) -> Tensor:
    """Weighted sums of bilinear samples, with zeros outside the maps.

    `grid_sample` stores every sample before the sum. Here the maps become the rows of a table,
    and `embedding_bag` adds up each query's rows as it reads them.

    Args:
        values: (cells, heads, channels), the levels flattened row by row, one after another.
        shapes: height and width of each level.
        x, y: (queries, heads, levels, points) positions in cells; 0 is the first cell's centre.
        weights: (queries, heads, levels, points).

    Returns:
        (queries, heads * channels).
    """
    _, heads, channels = values.shape
    # All levels lie on one canvas, each inside a border of zeros. So the four neighbours of any
    # position are the same distances apart, and none needs a test for being outside.
    stride = max(width for _, width in shapes) + 3
    rows = sum(height + 1 for height, _ in shapes) + 2
    canvas = values.new_zeros(heads, rows, stride, channels)
    origins, top = [], 1
    levels = values.split([height * width for height, width in shapes])
    for level, (height, width) in zip(levels, shapes, strict=True):
        cells = level.view(height, width, heads, channels).permute(2, 0, 1, 3)
        canvas[:, top : top + height, 1 : width + 1] = cells
        origins.append(top * stride + 1)
        top += height + 1

    def per_level(numbers: Any) -> Tensor:
        # Spelt out for every head and point, so that the arithmetic runs along whole rows.
        return x.new_tensor(numbers)[:, None].expand(x.shape[1:]).contiguous()

    heights, widths = zip(*shapes, strict=True)
    x = x.nan_to_num(-1).clamp_(min=-1).minimum(per_level(widths))
    y = y.nan_to_num(-1).clamp_(min=-1).minimum(per_level(heights))
    left, above = x.floor(), y.floor()
    starts = per_level(origins).int() + torch.arange(heads).int()[:, None, None] * rows * stride
    corners = (above.int() * stride).add_(left.int()).add_(starts).flatten(2).flatten(0, 1)

    table = canvas.view(-1, channels)
    rightness, lower = x.sub_(left), y.sub_(above).mul_(weights)
    total = values.new_zeros(len(corners), channels)
    for shift, row_weights in ((0, weights - lower), (stride, lower)):
        right = (row_weights * rightness).view_as(corners)
        for step, share in ((0, row_weights.view_as(corners) - right), (1, right)):
            total += embedding_bag(
                corners, table[shift + step :], mode="sum", per_sample_weights=share
            )
    return total.view(len(x), -1)


@lru_cache
def _sizes_on(device: torch.device, *shapes: tuple[int, int]) -> Tensor:
    """(levels, 2) widths and heights. Copying them to a GPU waits for it, so that is done once."""
    return torch.tensor(shapes, device=device).flip(-1)


class DeformableAttention(MultiScaleDeformableAttention):
    """mmcv's layer, with its weights and results, using `sample_and_sum` to predict on a CPU.

    Inputs are batch first, and the maps have no padding. `spatial_shapes` stays on the CPU, since
    reading each of its numbers back from a GPU would wait for all the work before.
    """

    def forward(
        self,
        query: Tensor,
        value: Tensor,
        query_pos: Tensor,
        reference_points: Tensor,
        spatial_shapes: Tensor,
        **_: Any,
    ) -> Tensor:
        inputs = query, query_pos, value, reference_points
        if query.is_cuda and multi_scale_deform_attn.IS_CUDA_AVAILABLE:  # a full mmcv's kernel
            return self.forward_by_mmcv(query, value, query_pos, reference_points, spatial_shapes)
        if torch.is_grad_enabled() or not query.is_cpu:
            return self._attend_batch(*inputs, spatial_shapes)
        # One item at a time: a batch of full-size maps would only overflow the processor's cache.
        items = zip(*inputs, strict=True)
        return torch.stack([self._attend(*item, spatial_shapes) for item in items])

    def forward_by_mmcv(
        self,
        query: Tensor,
        value: Tensor,
        query_pos: Tensor,
        reference_points: Tensor,
        spatial_shapes: Tensor,
        **_: Any,
    ) -> Tensor:
        shapes = spatial_shapes.to(query.device)
        return super().forward(
            query,
            value=value,
            query_pos=query_pos,
            reference_points=reference_points,
            spatial_shapes=shapes,
            level_start_index=shapes.prod(1).cumsum(0) - shapes.prod(1),
        )

    def _attend_batch(
        self, query: Tensor, position: Tensor, value: Tensor, references: Tensor, shapes: Tensor
    ) -> Tensor:
        layout = (*query.shape[:2], self.num_heads, self.num_levels, self.num_points)
        placed = query + position
        weights = self.attention_weights(placed).view(*layout[:3], -1).softmax(-1)
        offsets = self.sampling_offsets(placed).view(*layout, 2)
        references = references[:, :, None, :, None]
        if references.shape[-1] == 4:
            offsets = offsets / self.num_points * references[..., 2:] * 0.5
        else:
            offsets = offsets / _sizes_on(query.device, *map(tuple, shapes.tolist()))[:, None]
        values = self.value_proj(value).unflatten(-1, (self.num_heads, -1))
        sampled = multi_scale_deform_attn.multi_scale_deformable_attn_pytorch(
            values, shapes.tolist(), references[..., :2] + offsets, weights.view(layout)
        )
        return query + self.dropout(self.output_proj(sampled))

    def _attend(
        self, query: Tensor, position: Tensor, value: Tensor, references: Tensor, shapes: Tensor
    ) -> Tensor:
        layout = (len(query), self.num_heads, self.num_levels, self.num_points)
        placed = query + position
        weights = self.attention_weights(placed).view(*layout[:2], -1).float().softmax(-1)
        offsets = self.sampling_offsets(placed).view(*layout, 2).float()
        # From fractions of the image to cells, (queries, 1, levels, points, 2).
        sizes = shapes.flip(-1)[:, None].expand(-1, self.num_points, -1)
        references = references[:, None, :, None]
        if references.shape[-1] == 4:
            offsets = offsets * (references[..., 2:] * sizes / (2 * self.num_points))
        x, y = (offsets + (references[..., :2] * sizes - 0.5)).movedim(-1, 0).contiguous()
        values = self.value_proj(value).view(len(value), self.num_heads, -1).float()
        sampled = sample_and_sum(values, shapes.tolist(), x, y, weights.view(layout))
        return query + self.dropout(self.output_proj(sampled))
