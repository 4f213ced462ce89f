"""A model's settings, without the seconds that importing transformers' models takes."""

import json
from typing import Any

from mmcrmot.io.atomic import write_text
from mmcrmot.models import hub
from mmcrmot.paths import cache_dir


def model_settings(model: str) -> dict[str, Any]:
    """Its config as plain data, with the defaults that config.json leaves out."""
    path = cache_dir() / "settings" / f"{hub.cache_key(model)}.json"
    if not path.exists():
        from transformers import AutoConfig

        write_text(path, hub.load_pretrained(AutoConfig, model).to_json_string(use_diff=False))
    return json.loads(path.read_bytes())
