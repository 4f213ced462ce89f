"""Rewrite an OpenVINO graph so that its heavy layers run on 8-bit integers.

A convolution's input gets one fixed range, measured on samples. A linear layer's input gets a range
for each token as it runs, since transformers have a few tokens with very large values.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mmcrmot.compat.quiet_openvino import ops, ov
from mmcrmot.models.runtime.base import Forward

# Without VNNI, x86 adds pairs of products in 16 bits, and 2 * 255 * 63 is the most that fits.
_WEIGHT_LIMIT = 63
_HEADROOM = 1.5  # real pictures excite some features more than the samples do
_MIN_WIDTH = 512  # a narrower linear layer gains less than measuring its input costs
_MAX_ERROR = 0.02  # a linear layer stays in float32 if rounding its input changes it by more


def quantise(
    graph: Any, samples: list[np.ndarray], compile_graph: Callable[[Any], Forward]
) -> None:
    """Change `graph` in place. `samples` are inputs without their batch axis."""
    convolutions = _layers_by_input(graph, _is_convolution)
    linears = _layers_by_input(graph, _is_large_linear)
    probes = [_channel_summary(layers[0].input_value(0)) for layers in convolutions]
    probes += [_some_tokens(layers[0].input_value(0)) for layers in linears]
    if probes:
        measure = compile_graph(ov.Model(probes, graph.get_parameters()))
        seen = list(zip(*(measure(sample[None]) for sample in samples), strict=True))
        for layers, summaries in zip(convolutions, seen, strict=False):
            _quantise_convolutions(layers, np.stack(summaries))
        for layers, tokens in zip(linears, seen[len(convolutions) :], strict=True):
            _quantise_linears(layers, np.concatenate(tokens))
    for node in graph.get_ordered_ops():
        if node.get_type_name() == "Gather" and _is_large_matrix(node.input_value(0)):
            _shrink_table(node)
    graph.validate_nodes_and_infer_types()


def _is_convolution(node: Any) -> bool:
    return (
        node.get_type_name() == "Convolution"
        and node.input_value(1).node.get_type_name() == "Constant"
        # Where an image is cut into patches, it is cheap and every later layer depends on it.
        and node.get_strides() in ([1, 1], [2, 2])
    )


def _is_large_linear(node: Any) -> bool:
    return (
        node.get_type_name() == "MatMul"
        and node.get_attributes() == {"transpose_a": False, "transpose_b": True}
        and len(node.input_value(0).partial_shape) == 3
        and node.input_value(0).partial_shape[2].is_static
        and not _has_tokens_first(node.input_value(0).partial_shape)
        and _is_large_matrix(node.input_value(1))
    )


def _has_tokens_first(shape: Any) -> bool:
    """As in torch's own attention, with which SigLIP pools. That last step stays in float32."""
    return shape[1] == 1 and shape[0] != 1


def _is_large_matrix(value: Any) -> bool:
    is_matrix = value.node.get_type_name() == "Constant" and len(value.shape) == 2
    return is_matrix and min(value.shape) >= _MIN_WIDTH


def _layers_by_input(graph: Any, wanted: Callable[[Any], bool]) -> list[list[Any]]:
    groups: dict[tuple[str, int], list[Any]] = {}
    for node in filter(wanted, graph.get_ordered_ops()):
        source = node.input_value(0)
        groups.setdefault((source.node.name, source.index), []).append(node)
    return list(groups.values())


def _channel_summary(features: Any) -> Any:
    """(1, C, H, W) to the least, greatest and mean value of each channel, (3, C)."""
    reductions = (ops.reduce_min, ops.reduce_max, ops.reduce_mean)
    return ops.concat([reduce(features, [2, 3]) for reduce in reductions], 0).output(0)


def _some_tokens(features: Any) -> Any:
    """(A, B, C) to every fifth token, (N, C), which keeps calibration small."""
    rows = ops.reshape(features, [-1, features.partial_shape[2].get_length()], False)
    return ops.slice(rows, [0], [1024], [5], [0]).output(0)


def _quantise_convolutions(layers: list[Any], summaries: np.ndarray) -> None:
    """`layers` share an input, which gave `summaries`, (samples, 3, C)."""
    high = _HEADROOM * max(np.abs(summaries).max(), 1e-6)
    low = 0 if summaries.min() >= 0 else -high * 128 / 127
    source = layers[0].input_value(0)
    if source.node.get_type_name() == "MaxPool":  # gives the same result, and pools integers
        source = source.node.input_value(0)
    # A residual sum reads the rounded input too, so that no float copy of it is needed.
    readers = source.get_target_inputs()
    _connect(readers, _rounded(source, low, high))
    for layer in layers:
        weights = _weights(layer)
        node, rounded = _integer_weights(weights)
        _connect([layer.input(1)], node)
        drift = (weights - rounded).sum((2, 3)) @ summaries[:, 2].mean(0)
        readers = layer.output(0).get_target_inputs()
        _connect(readers, ops.add(layer, _constant(drift[None, :, None, None])))


def _quantise_linears(layers: list[Any], tokens: np.ndarray) -> None:
    """`layers` share an input, of which `tokens` (N, C) are examples."""
    stacked = np.concatenate([_weights(layer) for layer in layers])
    # Scaling a channel down and its weights up moves rounding error from one to the other.
    norms = np.linalg.norm(stacked, axis=0) + 1e-12
    peaks = np.abs(tokens).max(0)
    choices = [norms**0.5, (norms / np.maximum(peaks, 0.05 * peaks.mean() + 1e-12)) ** 0.5]
    errors = [_rounding_error(tokens * gains, stacked[:128] / gains) for gains in choices]
    if not min(errors) <= _MAX_ERROR:
        return
    gains = choices[np.argmin(errors)]

    scaled = ops.multiply(layers[0].input_value(0), _constant(gains))
    low = ops.reduce_min(scaled, [2], True)
    span = ops.add(ops.subtract(ops.reduce_max(scaled, [2], True), low), _constant(1e-12))
    unit = ops.divide(ops.subtract(scaled, low), span)
    # On AVX2, OpenVINO's integer 1x1 convolution is twice as fast as its integer matrix product.
    image = _rounded(ops.transpose(ops.unsqueeze(unit, 1), [0, 3, 1, 2]), 0, 1)
    for layer in layers:
        weights = _weights(layer) / gains
        node, rounded = _integer_weights(weights[:, :, None, None])
        product = ops.convolution(image, node, [1, 1], [0, 0], [0, 0], [1, 1])
        product = ops.squeeze(ops.transpose(product, [0, 2, 3, 1]), 1)
        drift = (weights - rounded[:, :, 0, 0]) @ (tokens.mean(0) * gains)
        offset = ops.add(ops.multiply(low, _constant(rounded.sum((1, 2, 3)))), _constant(drift))
        _connect(layer.output(0).get_target_inputs(), ops.add(ops.multiply(product, span), offset))


def _rounding_error(tokens: np.ndarray, weights: np.ndarray) -> float:
    """The typical relative change in a layer's output when each token is rounded to 256 levels."""
    low = tokens.min(1, keepdims=True)
    step = (tokens.max(1, keepdims=True) - low) / 255 + 1e-12
    change = np.rint((tokens - low) / step) * step + low - tokens
    noise, signal = (np.linalg.norm(part @ weights.T, axis=1) for part in (change, tokens))
    return float(np.median(noise / (signal + 1e-12)))


def _shrink_table(lookup: Any) -> None:
    """Store a table of word vectors in a quarter of the space."""
    table = lookup.input_value(0).node.data
    blocks = [_round_rows(block, 127) for block in np.array_split(table, 64)]
    levels, steps = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    # Rows are looked up first and scaled afterwards, or OpenVINO would expand the whole table.
    words, axis = lookup.input_value(1), lookup.input_value(2)
    rows, scales = (ops.gather(ops.constant(part), words, axis) for part in (levels, steps))
    lookup.output(0).replace(ops.multiply(ops.convert(rows, np.float32), scales).output(0))


def _round_rows(values: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Integers from -limit to limit, and for each row the step that they count."""
    peaks = np.abs(values).max(tuple(range(1, values.ndim)), keepdims=True, initial=1e-12)
    return np.rint(values * (limit / peaks)).astype(np.int8), peaks / limit


def _integer_weights(weights: np.ndarray) -> tuple[Any, np.ndarray]:
    """A node that holds the rounded weights, and their values."""
    levels, steps = _round_rows(weights, _WEIGHT_LIMIT)
    return _scaled_integers(levels, steps), levels * steps


def _scaled_integers(levels: np.ndarray, steps: np.ndarray) -> Any:
    return ops.multiply(ops.convert(ops.constant(levels), "f32"), _constant(steps))


def _rounded(value: Any, low: float, high: float) -> Any:
    return ops.fake_quantize(value, *map(_constant, (low, high, low, high)), 256)


def _weights(layer: Any) -> np.ndarray:
    return layer.input_value(1).node.data


def _constant(values: Any) -> Any:
    return ops.constant(np.asarray(values, np.float32))


def _connect(readers: Any, node: Any) -> None:
    for reader in readers:
        reader.replace_source_output(node.output(0))
