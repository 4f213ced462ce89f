"""Let MMEngine find packages, and make `mmdet::` and `mmcrmot::` config bases work.

MMEngine 0.10.7 locates packages with `pkg_resources`, which setuptools has dropped, and accepts
only the packages on its own list. It and mmcv also call `pkgutil.find_loader`, which Python 3.14
has dropped.
"""

import importlib.util
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from mmcrmot.compat.on_import import when_imported
from mmcrmot.paths import PACKAGE_DIR, config_dir


def _is_installed(package: str) -> bool:
    return importlib.util.find_spec(package) is not None


def _get_installed_path(package: str) -> str:
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"{package} is not installed")
    return str(Path(spec.origin).resolve().parent)


def _locate_with_importlib(module: Any) -> None:
    module.is_installed = _is_installed
    module.get_installed_path = _get_installed_path


def _find_loaders_with_importlib(module: Any) -> None:
    module.pkgutil = SimpleNamespace(find_loader=importlib.util.find_spec)  # only compared to None


def _accept_our_configs(module: Any) -> None:
    _locate_with_importlib(module)
    upstream = module._get_external_cfg_path

    def external_config_path(package_path: str, name: str) -> str:
        if Path(package_path) == PACKAGE_DIR:
            return str(config_dir() / name)
        return upstream(package_path, name)

    module._get_external_cfg_path = external_config_path


def install() -> None:
    for name in ("mmengine.utils.package_utils", "mmengine.utils", "mmengine.hub.hub"):
        when_imported(name, _locate_with_importlib)
    for name in ("mmengine.utils.dl_utils.misc", "mmcv.utils.ext_loader"):
        when_imported(name, _find_loaders_with_importlib)
    when_imported("mmengine.config.config", _accept_our_configs)
    when_imported(
        "mmengine.config.utils", lambda module: module.MODULE2PACKAGE.update(mmcrmot="mmcrmot")
    )
