"""The rule that makes the weights and inputs of the CRTracker and APTM reference outputs."""

import json
import zlib

import numpy as np
import torch

_KEPT_AS_BUILT = ("num_batches_tracked", "relative_position_index", "attn_mask", "position_ids")
_HALF_GAIN = (
    "attn.proj.weight",
    "mlp.fc2.weight",
    "output.dense.weight",
    "conv_offset_mask.weight",
)


def uniform(name, shape):
    """Float64 values between -1 and 1 that depend only on the name."""
    return 2 * np.random.RandomState(zlib.crc32(name.encode())).random_sample(shape) - 1


def golden_frame(name):
    blocks = np.floor(128 * (uniform(name, (54, 96, 3)) + 1)).astype(np.uint8)
    return blocks.repeat(20, axis=0).repeat(20, axis=1)


def sampled(tensor):
    return tensor.detach().flatten()[::53].numpy()


def _gain(key):
    if key.endswith(_HALF_GAIN):
        return 0.5
    if key.endswith(("query.weight", "key.weight")):
        return 1.5
    if key.startswith(("dla_up.", "ida_up.")):
        return 2.25
    return 1.25 if key.startswith("base.") else 1


def golden_weight(key, shape):
    u = uniform(key, shape)
    if key == "wh.2.bias":
        values = 8 + u
    elif key.endswith("running_var"):
        values = 1 + 0.3 * u
    elif key.endswith(("bias", "running_mean")):
        values = 0.1 * u
    elif len(shape) == 1:
        values = 1 + 0.2 * u
    elif key.endswith("relative_position_bias_table"):
        values = 2 * u
    elif key.endswith("_embeddings.weight"):
        values = u
    elif ".up_" in key:
        values = 0.25 * (1 + u)
    else:
        values = _gain(key) * np.sqrt(3 / np.prod(shape[1:])) * u
    return torch.from_numpy(values).float()


def authors_weights(key_list):
    """A state dict with every key of a list. Keys that the rule does not fill hold zeros."""
    weights = {}
    for line in key_list.read_text().splitlines():
        key, shape, dtype = line.split("\t")
        unused = key == "temp" or key.startswith(("text_encoder.cls.", "base.fc."))
        if unused or key.endswith(_KEPT_AS_BUILT):
            dtype = getattr(torch, dtype.removeprefix("torch."))
            weights[key] = torch.zeros(json.loads(shape), dtype=dtype)
        else:
            weights[key] = golden_weight(key, json.loads(shape))
    return weights
