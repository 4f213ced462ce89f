"""The rule that makes the weights of the TransRMOT and TempRMOT reference outputs."""

import zlib

import numpy as np
import torch

_CONSTANTS = {
    "class_embed.5.bias": -5.3,
    "refer_embed.5.bias": 3,
    "STReasoner.track_cls.bias": 0.35,
    "STReasoner.track_ref.bias": -5,
}
_SCORE_HEADS = ("class_embed.", "refer_embed.", "STReasoner.track_cls", "STReasoner.track_ref")


def key_shapes(test_data, family):
    """The shape of every tensor in the authors' checkpoint, in its order."""
    lines = (test_data / "reference" / f"keys_{family}.txt").read_text().splitlines()
    return {key: tuple(map(int, shape.split("x"))) for key, shape, _ in map(str.split, lines)}


def _gain(key):
    if key.startswith("backbone."):
        return 1.4
    if key.endswith(
        ("layers.2.weight", "out_proj.weight", "linear2.weight", "output.dense.weight")
    ):
        return 0.3
    if key.startswith(_SCORE_HEADS):
        return 4
    return 1.5 if key.endswith("in_proj_weight") else 1


def original_key(key):
    """The authors store the box heads twice."""
    return key.replace("transformer.decoder.bbox_embed.", "bbox_embed.")


def golden_weight(key, shape):
    key = original_key(key)
    z = np.random.RandomState(zlib.crc32(key.encode())).standard_normal(shape)
    if key in _CONSTANTS:
        values = np.full(shape, _CONSTANTS[key])
    elif key.endswith("running_var"):
        values = np.exp(0.2 * z)
    elif key.endswith("sampling_offsets.bias"):
        values = z
    elif key.endswith("layers.2.bias"):
        values = 0.1 * z - (0, 0, 0.3, 0.3)
    elif key.endswith(("bias", "running_mean")):
        values = 0.1 * z
    elif key.endswith("bn3.weight"):
        values = 0.3 * (1 + 0.1 * z)
    elif len(shape) == 1:
        values = 1 + 0.1 * z
    elif (
        key.endswith(("embeddings.weight", "transformer.level_embed"))
        or key == "query_embed.weight"
    ):
        values = z
    else:
        values = _gain(key) * z / np.sqrt(np.prod(shape[1:]))
    return torch.from_numpy(values).float()
