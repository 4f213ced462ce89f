"""A model's settings, without the seconds that importing transformers' models takes."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from mmcrmot.errors import InputError
from mmcrmot.io.cache import ensure_cached
from mmcrmot.models import hub
from mmcrmot.models.images import Normaliser
from mmcrmot.paths import cache_dir


class ImageFormat(NamedTuple):
    """The width and height that a model's processor gives a square picture, and its scaling."""

    size: tuple[int, int]
    normaliser: Normaliser


def model_settings(model: str) -> dict[str, Any]:
    """Its config as plain data, with the defaults that config.json leaves out."""

    def read() -> str:
        from transformers import AutoConfig

        return hub.load_pretrained(AutoConfig, model).to_json_string(use_diff=False)

    return _cached(hub.cache_key(model), read)


def image_format(model: str) -> ImageFormat:
    """Of a transformers or timm model."""
    found = _cached(f"{hub.cache_key(model)}-images", lambda: json.dumps(_probe(model)))
    return ImageFormat(tuple(found.pop("size")), Normaliser(**found))


def load_image_processor(model: str) -> Any:
    from transformers import AutoConfig, AutoImageProcessor

    try:
        return hub.load_pretrained(AutoImageProcessor, model)
    except InputError as error:
        hub.load_pretrained(AutoConfig, model)  # names a model that cannot be had, or is refused
        raise InputError(
            f"{model} has no preprocessor_config.json that says how to prepare its input; "
            "save its image processor beside it"
        ) from error


def _cached(name: str, read: Callable[[], str]) -> dict[str, Any]:
    path = cache_dir() / "settings" / f"{name}.json"
    ensure_cached([path], lambda folder: (folder / path.name).write_text(read(), "utf-8"))
    return json.loads(path.read_bytes())


def _probe(model: str) -> dict[str, Any]:
    """Processors spell their settings in many ways, so see what one does to plain colours."""
    from PIL import Image

    pictures = [Image.new("RGB", (64, 64), colour) for colour in ("black", "white", "red")]
    inputs = load_image_processor(model)(pictures, return_tensors="pt")
    pixels = inputs["pixel_values"].double().numpy()
    if "spatial_shapes" in inputs:  # already cut into patches
        side = round((pixels.shape[2] / 3) ** 0.5)
        height, width = (side * inputs["spatial_shapes"][0]).tolist()
        black, white, red = pixels[:, 0, :3]
    else:
        height, width = pixels.shape[-2:]
        black, white, red = pixels[..., 0, 0]
    std = 1 / (white - black)
    return {
        "size": (width, height),
        "mean": (-black * std).round(6).tolist(),
        "std": std.round(6).tolist(),
        "bgr": bool(red[0] == black[0]),
    }
