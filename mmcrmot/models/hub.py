"""Pretrained models, by their name on the Hugging Face Hub or from a folder."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from mmcrmot.errors import InputError
from mmcrmot.io.digests import path_digest
from mmcrmot.models.images import Normaliser

# Safetensors weights, configs and vocabularies. Pickled weights are never fetched.
_SETTINGS, _WEIGHTS = ["*.json", "*.jinja", "*.model", "*.txt"], "*.safetensors"


@cache
def model_folder(name: str, weights: bool = True) -> Path:
    """Where a model's files are. The network is used only if they are not in the cache."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder.absolute()
    from huggingface_hub import snapshot_download

    files = [*_SETTINGS, _WEIGHTS] if weights else _SETTINGS
    try:
        cached = Path(snapshot_download(name, allow_patterns=files, local_files_only=True))
        if any(cached.glob(_WEIGHTS if weights else "*.json")):
            return cached
    except OSError, ValueError:
        pass  # not cached, or only in part
    try:
        return Path(snapshot_download(name, allow_patterns=files))
    except Exception as error:  # the hub passes on whatever its HTTP library raises
        raise InputError(
            f"cannot get the model {name}: it is not a folder, not cached, and the download "
            f"failed ({type(error).__name__}); check the name and the network"
        ) from error


@cache
def model_fingerprint(name: str) -> str:
    """Changes whenever the model's files do."""
    folder = model_folder(name)
    if folder.parent.name == "snapshots":  # named after its commit, so there is no need to read it
        return hashlib.sha256(folder.name.encode()).hexdigest()
    return path_digest(folder)


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Keep load reports and progress bars off the user's terminal."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def load_pretrained(kind: Any, name: str, **options: Any) -> Any:
    """`kind.from_pretrained` for a tokenizer, processor or config. No weights are fetched."""
    return _from_folder(kind, name, model_folder(name, weights=False), **options)


def _from_folder(kind: Any, name: str, folder: Path, **options: Any) -> Any:
    try:
        with quiet_transformers():
            return kind.from_pretrained(folder, **options)
    except (OSError, SafetensorError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"cannot load {name} as {kind.__name__}: {cause}") from error


def load_network(kind: Any, name: str, **options: Any) -> Any:
    """A frozen transformers model, all of whose weights come from the files."""
    network, report = _from_folder(
        kind, name, model_folder(name), output_loading_info=True, **options
    )
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{name} lacks weights that {kind.__name__} needs, such as {missing[0]}")
    return network.eval().requires_grad_(False)


def load_normaliser(name: str) -> Normaliser:
    """The pixel scaling of a transformers or timm image model."""
    folder = model_folder(name)
    if (path := folder / "preprocessor_config.json").exists():
        settings = json.loads(path.read_bytes())
        if not settings.get("do_normalize", True):
            return Normaliser((0, 0, 0), (1, 1, 1))
        return Normaliser(settings["image_mean"], settings["image_std"])
    settings = json.loads((folder / "config.json").read_bytes()).get("pretrained_cfg")
    if settings is None:
        raise InputError(f"{name} has no preprocessor_config.json to say how to scale its input")
    return Normaliser(settings["mean"], settings["std"])
