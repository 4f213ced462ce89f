"""The names of the APTM authors' weights, in an `APTM`."""

import re

from mmcrmot.errors import InputError

_TEXT_LAYERS = 6  # BERT's later layers are the cross encoder
# Heads that only APTM's training uses, and tables that follow from the architecture.
_UNUSED = re.compile(
    r"temp|text_encoder\.cls\..*|.*\.(relative_position_index|attn_mask|position_ids)"
)
_PREFIXES = {
    "vision_encoder.": "image_encoder.swin.",
    "text_encoder.bert.embeddings.": "text_encoder.embeddings.",
    "vision_proj.": "image_projection.",
    "text_proj.": "text_projection.",
    "itm_head.": "cross_encoder.match_head.",
}


def aptm_key(key: str) -> str | None:
    """Our name for one of the authors' keys; None if that weight has no effect."""
    if _UNUSED.fullmatch(key):
        return None
    if match := re.fullmatch(r"vision_encoder\.layers\.(\d+)\.(downsample\..*)", key):
        # Patch merging ends a stage there, and begins the next one in timm.
        return f"image_encoder.swin.layers.{int(match[1]) + 1}.{match[2]}"
    if match := re.fullmatch(r"text_encoder\.bert\.encoder\.layer\.(\d+)\.(.*)", key):
        layer = int(match[1])
        if layer < _TEXT_LAYERS:
            return f"text_encoder.layers.{layer}.{match[2]}"
        return f"cross_encoder.layers.{layer - _TEXT_LAYERS}.{match[2]}"
    for theirs, ours in _PREFIXES.items():
        if key.startswith(theirs):
            return ours + key.removeprefix(theirs)
    raise InputError(f"the weight {key!r} is not part of APTM as fine-tuned on RSTPReid")
