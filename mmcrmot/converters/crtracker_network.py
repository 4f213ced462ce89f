"""The names of the authors' CRTracker and CrossMOT weights, in a `CenterNetDetector`."""

import re

from mmcrmot.errors import InputError

#: Stored by the authors' code, but never part of its output.
_UNUSED = re.compile(r"base\.(fc|level[34]\.project)\.")
_HEADS = {
    "hm": "head.heatmap",
    "wh": "head.edges",
    "reg": "head.offset",
    "single_view_id": "reid_heads.single_view",
    "id": "reid_heads.cross_view",
    "text_id": "reid_heads.full",
}
_HEAD_LAYERS = {"0": "hidden", "2": "output"}
_MERGE_PARTS = {"proj": "project", "up": "upsample", "node": "mix"}
_BLOCK_LAYERS = {
    "": "",
    "conv.": "conv.",
    "conv.conv_offset_mask.": "conv.offsets.",
    "actf.0.": "norm.",
}
_MERGE = re.compile(r"(?:dla_up\.ida_(\d)|ida_up)\.(proj|up|node)_(\d)\.(.*\.|)(\w+)")


def network_key(key: str) -> str | None:
    """The detector's name for one of the authors' keys; None if that weight has no effect."""
    key = key.removeprefix("module.")
    if _UNUSED.match(key):
        return None
    first, _, rest = key.partition(".")
    if first == "base":
        return f"backbone.network.{rest}"
    layer, _, tensor = rest.partition(".")
    if first in _HEADS and layer in _HEAD_LAYERS:
        return f"{_HEADS[first]}.{_HEAD_LAYERS[layer]}.{tensor}"
    if (match := _MERGE.fullmatch(key)) and match[4] in _BLOCK_LAYERS:
        stage, part, step, layer, tensor = match.groups()
        owner = "final" if stage is None else f"stages.{stage}"
        return f"neck.{owner}.{int(step) - 1}.{_MERGE_PARTS[part]}.{_BLOCK_LAYERS[layer]}{tensor}"
    raise InputError(f"the weight {key!r} is not part of a CRTracker or CrossMOT network")
