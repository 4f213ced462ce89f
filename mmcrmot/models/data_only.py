"""A model's folder may be a stranger's. This refuses one that is more than settings and tensors."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmcrmot.errors import InputError

# With these, transformers or timm would fetch kernels, or read files that are not checked here.
_REFUSED_KEYS = {
    "quantization_config",
    "configuration_files",
    "transformers_weights",
    "checkpoint_path",
    "pretrained_cfg_overlay",
}
_BUILT_IN = (None, "eager", "sdpa", "batched_mm", "grouped_mm")


def check_data_only(name: str, folder: Path) -> None:
    if cause := next(_objections(folder), None):
        raise InputError(
            f"the model {name} is refused for {cause}: a model is loaded from its own settings "
            "and safetensors weights alone"
        )


def _objections(folder: Path) -> Iterator[str]:
    for path in folder.iterdir():
        is_device = path.exists() and not (path.is_file() or path.is_dir())
        if is_device or path.name == "adapter_config.json":
            yield f"its {path.name}"
    if (index := folder / "model.safetensors.index.json").is_file():
        for shard in json.loads(index.read_bytes())["weight_map"].values():
            if not shard.endswith(".safetensors") or Path(shard).name != shard:
                yield f"its weights in {shard}"
    if (config := folder / "config.json").is_file():
        for key in _refused_keys(json.loads(config.read_bytes())):
            yield f"the {key} in its config.json"


def _refused_keys(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        for key, value in node.items():
            if key not in ("label2id", "id2label"):
                if _is_refused(key, value, node):
                    yield key
                yield from _refused_keys(value)
    elif isinstance(node, list):
        for child in node:
            yield from _refused_keys(child)


def _is_refused(key: str, value: Any, siblings: dict[str, Any]) -> bool:
    if "attn_implementation" in key or "experts_implementation" in key:
        return value not in _BUILT_IN
    names_a_backbone = key == "backbone" and siblings.get("backbone_config") is None
    if isinstance(value, str) and (names_a_backbone or key == "architecture"):
        import timm

        # Any other name is looked up on the hub.
        return ":" in value or "/" in value or (names_a_backbone and not timm.is_model(value))
    return key in _REFUSED_KEYS and value is not None
