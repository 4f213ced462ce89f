"""Where a model's files are: in the user's folder, or in the cache of the Hugging Face Hub.

A hub model is named `owner/model` or `owner/model@revision`.
"""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from mmcrmot.errors import InputError

#: The commits that the shipped configs' constants were fitted on. A name without a revision means
#: these too, since indexes and checkpoints hold such names.
REVISIONS = {
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "timm/resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
}
_PINNED_NAMES = {f"{repo}@{commit}": repo for repo, commit in REVISIONS.items()}

# Configs, vocabularies and safetensors weights. Pickled weights and code are never fetched.
_SETTINGS, _WEIGHTS = (".json", ".jinja", ".model", ".txt"), ".safetensors"


def _repo_and_revision(name: str) -> tuple[str, str]:
    repo, _, revision = name.partition("@")
    return repo, revision or REVISIONS.get(repo, "main")


def without_pins(settings: Any) -> Any:
    """A config with each pinned name in its short form, so that both forms have one digest."""
    if isinstance(settings, dict):
        return {key: without_pins(value) for key, value in settings.items()}
    return _PINNED_NAMES.get(settings, settings) if isinstance(settings, str) else settings


def is_at_hand(name: str, weights: bool = True) -> bool:
    """Whether `name` is a folder, a model that the cache holds, or one of the shipped configs'.

    Args:
        weights: false where only the model's tokenizer or config is read.
    """
    if os.path.isdir(os.path.expanduser(name)) or without_pins(name) in REVISIONS:
        return True
    repo, revision = _repo_and_revision(name)
    snapshot = _snapshot(repo, revision)
    if snapshot is None or _lacking(repo, snapshot, weights):
        return False
    return weights or bool(_listing(repo, snapshot, weights))  # a config.json alone is no model


@cache
def model_folder(name: str, weights: bool = True) -> Path:
    """Where a model's files are. The network is used only if the cache may lack some."""
    if os.path.isdir(folder := os.path.expanduser(name)):
        return Path(folder).absolute()
    from huggingface_hub import hf_hub_download, snapshot_download

    repo, revision = _repo_and_revision(name)
    snapshot = _snapshot(repo, revision)
    lacking = _lacking(repo, snapshot, weights) if snapshot else []
    if snapshot and not lacking and _listing(repo, snapshot, weights):
        return snapshot
    if snapshot and any(snapshot.glob(f"*{_WEIGHTS}")):
        revision = snapshot.name  # a newer commit would not fit the user's indexes
    try:
        patterns = [f"*{suffix}" for suffix in _suffixes(weights)]
        snapshot = Path(snapshot_download(repo, revision=revision, allow_patterns=patterns))
        if _listing(repo, snapshot, weights):
            for file in _lacking(repo, snapshot, weights):  # there, but cut short
                hf_hub_download(repo, file, revision=snapshot.name, force_download=True)
    except Exception as error:  # the hub passes on whatever its HTTP library raises
        if snapshot is None or lacking:
            state = f"its cache lacks {lacking[0]}" if lacking else "it is not a folder, not cached"
            raise InputError(
                f"cannot get the model {name}: {state}, and the download failed "
                f"({type(error).__name__}); check the name and the network"
            ) from error
    if lacking := _lacking(repo, snapshot, weights):
        raise InputError(f"cannot get the model {name}: {lacking[0]} could not be downloaded")
    return snapshot


def is_in_cache(folder: Path) -> bool:
    from huggingface_hub import constants

    return folder.resolve().is_relative_to(Path(constants.HF_HUB_CACHE).expanduser().resolve())


def _suffixes(weights: bool) -> tuple[str, ...]:
    return (*_SETTINGS, _WEIGHTS) if weights else _SETTINGS


def _snapshot(repo: str, revision: str) -> Path | None:
    """The revision's folder in the cache, however little it holds."""
    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):
        return Path(
            snapshot_download(repo, revision=revision, ignore_patterns="*", local_files_only=True)
        )
    return None


def _listing(repo: str, snapshot: Path, weights: bool) -> dict[str, int]:
    """The size of each wanted file. Empty if the cache was filled a file at a time."""
    from huggingface_hub import get_cached_repo_tree
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    try:
        files = get_cached_repo_tree(repo, revision=snapshot.name)
    except CachedRepoTreeNotFoundError:
        return {}
    return {file.path: file.size for file in files if file.path.endswith(_suffixes(weights))}


def _lacking(repo: str, snapshot: Path, weights: bool) -> list[str]:
    """The files that are known to be absent or cut short."""
    lacking = [
        file
        for file, size in _listing(repo, snapshot, weights).items()
        if not (snapshot / file).is_file() or (snapshot / file).stat().st_size != size
    ]
    if weights and not lacking and not any(snapshot.glob(f"*{_WEIGHTS}")):
        return [f"model{_WEIGHTS}"]
    return lacking
