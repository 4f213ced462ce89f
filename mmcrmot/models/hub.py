"""Pretrained models, by their name on the Hugging Face Hub or from a folder, loaded as data."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from mmcrmot.errors import InputError
from mmcrmot.io.digests import path_digest
from mmcrmot.models.data_only import check_data_only
from mmcrmot.models.hub_cache import is_at_hand as is_at_hand
from mmcrmot.models.hub_cache import is_in_cache
from mmcrmot.models.hub_cache import model_folder as model_folder
from mmcrmot.models.hub_cache import without_pins as without_pins


@cache
def model_fingerprint(name: str) -> str:
    """Changes whenever the model's files do."""
    folder = model_folder(name)
    if folder.parent.name == "snapshots":  # named after its commit, so there is no need to read it
        return hashlib.sha256(folder.name.encode()).hexdigest()
    return path_digest(folder)


def cache_key(name: str) -> str:
    """Names what is derived from a model. A folder cannot take another model's key by its name."""
    folder = model_folder(name)
    return model_fingerprint(name) if is_in_cache(folder) else path_digest(folder)


def model_file(name: str, file: str) -> Path:
    """One of the model's files, for readers other than transformers."""
    if not (path := model_folder(name) / file).is_file():
        raise InputError(f"the model {name} lacks its {file}")
    return path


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
    loaded = _from_folder(kind, name, model_folder(name, weights=False), **options)
    # Without its files a tokenizer loads all the same, and reads every word as unknown.
    if hasattr(loaded, "get_vocab") and loaded.get_vocab().keys() <= {*loaded.all_special_tokens}:
        raise InputError(f"the model {name} lacks its vocabulary, such as a tokenizer.json")
    return loaded


def _from_folder(kind: Any, name: str, folder: Path, **options: Any) -> Any:
    try:
        check_data_only(name, folder)
        with quiet_transformers():
            return kind.from_pretrained(
                folder, trust_remote_code=False, local_files_only=True, **options
            )
    except InputError:
        raise
    except Exception as error:  # the files decide what transformers raises
        cause = str(error).strip().partition("\n")[0]
        if "trust_remote_code" in str(error):
            cause = "it needs code of its own, which is never run"
        raise InputError(f"cannot load {name} as {kind.__name__}: {cause}") from error


def load_network(kind: Any, name: str, optional: str | None = None, **options: Any) -> Any:
    """A frozen transformers model in float32, all of whose weights come from its safetensors.

    Args:
        optional: a child module that is dropped if the files lack its weights.
    """
    options = {"dtype": "float32"} | options
    options |= {"use_safetensors": True, "use_kernels": False, "output_loading_info": True}
    network, report = _from_folder(kind, name, model_folder(name), **options)
    for key in sorted(report["missing_keys"]):
        if (child := key.partition(".")[0]) != optional:
            raise InputError(f"{name} lacks weights that {kind.__name__} needs, such as {key}")
        setattr(network, child, None)
    return network.eval().requires_grad_(False)
