"""The authors' TransRMOT and TempRMOT weights, and Deformable DETR's, in an `EndToEndTracker`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from mmcrmot.converters.keys import Account, convert_file
from mmcrmot.errors import InputError
from mmcrmot.registry import MODELS

#: Stored by the authors' code, but never part of its output.
_UNUSED = re.compile(
    r"track_embed\.norm3\.|text_encoder\.(pooler\.|embeddings\.position_ids)"
    r"|STReasoner\.fusion_module\."
)
_BOX_HEAD_COPY = "transformer.decoder.bbox_embed."
_NOT_IN_DETR = re.compile(
    r"network\.(text_encoder|encoder\.fusion|decoder\.(refer_heads|track_attentions)"
    r"|interaction|temporal)\."
)
_COCO_CLASSES, _COCO_PERSON = 91, 1

_ENCODER_LAYER = {
    "self_attn": "self_attn",
    "linear1": "ffn.layers.0.0",
    "linear2": "ffn.layers.1",
    "norm1": "norms.0",
    "norm2": "norms.1",
}
# The authors' decoder layers use norm2 before norm1.
_DECODER_LAYER = _ENCODER_LAYER | {
    "self_attn": "self_attn.attn",
    "cross_attn": "cross_attn",
    "norm2": "norms.0",
    "norm1": "norms.1",
    "norm3": "norms.2",
}
_TEMPORAL_LAYER = _DECODER_LAYER | {"cross_attn": "cross_attn.attn"}
_TRACK_ATTENTION = {"update_attn": "attention.attn", "norm4": "norm"}
_INTERACTION = {
    "self_attn": "attention.attn",
    "norm1": "attention_norm",
    "linear1": "ffn.layers.0.0",
    "linear2": "ffn.layers.1",
    "norm2": "ffn_norm",
    "linear_pos1": "position_ffn.layers.0.0",
    "linear_pos2": "position_ffn.layers.1",
    "norm_pos": "position_norm",
    "linear_feat1": "content_ffn.layers.0.0",
    "linear_feat2": "content_ffn.layers.1",
    "norm_feat": "content_norm",
}


def _within(theirs: str, ours: str, parts: Mapping[str, str]) -> dict[str, str]:
    return {f"{theirs}.{old}.": f"{ours}.{new}." for old, new in parts.items()}


#: How the authors' keys start, and how ours do. `#` stands for a layer's number.
_PREFIXES = {
    "backbone.0.body.": "backbone.network.",
    **_within("input_proj.3", "neck.extra_convs.0", {"0": "conv", "1": "gn"}),
    **_within("input_proj.#", "neck.convs.#", {"0": "conv", "1": "gn"}),
    "text_encoder.": "text_encoder.roberta.",
    **_within("txt_proj", "text_encoder", {"fc": "projection", "layer_norm": "norm"}),
    "fusion_module.multihead_attn.": "encoder.fusion.",
    "transformer.level_embed": "encoder.level_embed",
    **_within("transformer.encoder.layers.#", "encoder.layers.#", _ENCODER_LAYER),
    "query_embed.": "decoder.query_embed.",
    "transformer.reference_points.": "decoder.reference_points.",
    **_within("transformer.decoder.layers.#", "decoder.layers.#", _DECODER_LAYER),
    **_within("transformer.decoder.layers.#", "decoder.track_attentions.#", _TRACK_ATTENTION),
    "class_embed.": "decoder.object_heads.",
    "refer_embed.": "decoder.refer_heads.",
    "bbox_embed.#.": "decoder.box_heads.#.mlp.",
    **_within("track_embed", "interaction", _INTERACTION),
    "STReasoner.ts_query_embed.": "temporal.temporal_decoder.time_embed.",
    **_within(
        "STReasoner.hist_transformer.layers.#",
        "temporal.temporal_decoder.layers.#",
        _TEMPORAL_LAYER,
    ),
    **_within(
        "STReasoner.obiect_attention.layers.#", "temporal.object_decoder.layers.#", _TEMPORAL_LAYER
    ),
    "STReasoner.track_cls.": "temporal.refinement.score_heads.logits.",
    "STReasoner.track_ref.": "temporal.refinement.score_heads.refer_logits.",
    "STReasoner.track_box.": "temporal.refinement.box_head.mlp.",
}
_RULES = [
    (re.compile("^" + re.escape(old).replace(r"\#", r"(\d+)")), new.replace("#", r"\1"))
    for old, new in _PREFIXES.items()
]


def rmot_key(key: str) -> str | None:
    """Our name for one of the authors' keys; None if that weight is unused or a copy."""
    if _UNUSED.match(key) or key.startswith(_BOX_HEAD_COPY):
        return None
    for pattern, replacement in _RULES:
        if pattern.match(key):
            return "network." + pattern.sub(replacement, key)
    raise InputError(f"the weight {key!r} is not part of TransRMOT, TempRMOT or Deformable DETR")


def _expected_weights(model: dict) -> dict[str, Tensor]:
    """The names and shapes of a config's weights, without their memory."""
    if "network" not in model:
        raise InputError("the config is not one of TransRMOT or TempRMOT; name one that is")
    with torch.device("meta"):
        return MODELS.build(model).state_dict()


def convert_rmot(model: dict, path: Path) -> Account:
    """Convert one of the authors' checkpoints, for a config's `model`."""
    return convert_file(path, rmot_key, _expected_weights(model))


def convert_deformable_detr(model: dict, path: Path) -> Account:
    """Convert a COCO Deformable DETR to the part of a model that training starts from.

    Of each class head, only the row for people is kept.
    """
    expected = _expected_weights(model)
    detector = {key: tensor for key, tensor in expected.items() if not _NOT_IN_DETR.match(key)}
    heads = [key for key in detector if key.startswith("network.decoder.object_heads.")]
    for key in heads:
        detector[key] = detector[key].expand(_COCO_CLASSES, *detector[key].shape[1:])
    account = convert_file(path, rmot_key, detector)
    if not any(key.startswith(_BOX_HEAD_COPY) for key in account.unused):
        raise InputError(f"{path} was trained without iterative box refinement; use one with it")
    people = {key: account.weights[key][[_COCO_PERSON]] for key in heads}
    return replace(account, weights=account.weights | people)
