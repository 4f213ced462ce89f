"""A model's settings, without the seconds that importing transformers' models takes."""

import json
from pathlib import Path
from typing import Any

from mmcrmot.io.cache import ensure_cached
from mmcrmot.models import hub
from mmcrmot.paths import cache_dir


def model_settings(model: str) -> dict[str, Any]:
    """Its config as plain data, with the defaults that config.json leaves out."""
    path = cache_dir() / "settings" / f"{hub.cache_key(model)}.json"

    def make(folder: Path) -> None:
        from transformers import AutoConfig

        hub.load_pretrained(AutoConfig, model).to_json_file(folder / path.name, use_diff=False)

    ensure_cached([path], make)
    return json.loads(path.read_bytes())
