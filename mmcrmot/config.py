"""Finding and loading configs."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from mmengine import Config
from mmengine.utils import import_modules_from_strings

from mmcrmot.errors import InputError
from mmcrmot.paths import config_dir

DEFAULT_CONFIG = "zero_shot"


def shipped_configs() -> dict[str, Path]:
    """The library's configs by name: the file name without ".py"."""
    paths = sorted(config_dir().glob("[!_]*/*.py"))
    return {path.stem: path for path in paths}


def find_config(name_or_path: str | Path) -> Path:
    if (path := Path(name_or_path).expanduser()).is_file():
        return path
    shipped = shipped_configs()
    name = str(name_or_path).removesuffix(".py")
    if name not in shipped:
        nearest = ", ".join(get_close_matches(path.stem, shipped, cutoff=0))
        raise InputError(
            f"{name_or_path} is neither a file nor a config's name; nearest: {nearest}"
        )
    return shipped[name]


def load_config(name_or_path: str | Path, options: Mapping[str, Any] | None = None) -> Config:
    """Load a config, and apply `--cfg-options` to it.

    Setting `data_root` also moves every nested `data_root` that lay at or under the old one.
    """
    path = find_config(name_or_path)
    try:
        config = Config.fromfile(path)
    except InputError:
        raise
    except Exception as error:  # a config is a program, and can raise anything
        cause = " ".join(str(error.__context__ or error).split())
        raise InputError(f"cannot load the config {path}: {cause}") from error
    options = dict(options or {})
    if "data_root" in options and "data_root" in config:
        old, new = Path(config.data_root), Path(str(options["data_root"]))
        for name in config:
            _move_data_root(config[name], old, new)
    for key, value in options.items():
        _check_number(config, key, value)
    try:
        config.merge_from_dict(options)
    except (KeyError, TypeError, IndexError) as error:
        raise InputError(f"cannot apply --cfg-options: {error}") from error
    if any(key.startswith("custom_imports") for key in options):
        try:
            import_modules_from_strings(**config.custom_imports)
        except ImportError as error:
            raise InputError(f"cannot apply custom_imports: {error}") from error
    return config


def _check_number(config: Config, key: str, value: Any) -> None:
    """A mistyped number would fail only when used. MMEngine reads "0,6" as a list."""
    old: Any = config
    for part in key.split("."):
        old = old.get(part) if isinstance(old, Config | dict) else None
    if type(old) is float and isinstance(value, str | list):
        raise InputError(f"{key} needs a number such as {old}, not {value!r}")


def _move_data_root(node: Any, old: Path, new: Path) -> None:
    if isinstance(node, dict):
        root = node.get("data_root")
        if isinstance(root, str) and Path(root).is_relative_to(old):
            node["data_root"] = str(new / Path(root).relative_to(old))
        node = list(node.values())
    if isinstance(node, list | tuple):
        for child in node:
            _move_data_root(child, old, new)
