"""Run a patch right after a module is imported, so that patching costs no start-up time."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

Patch = Callable[[Any], None]
_patches: dict[str, Patch] = {}


class _PatchingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _patches[module.__name__](module)


class _PatchingFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _patches else None
        if spec is not None and spec.origin is not None:
            spec.loader = _PatchingLoader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _PatchingFinder)


def when_imported(name: str, patch: Patch) -> None:
    """Call `patch` with the submodule `name`: now if it is loaded, else as soon as it is."""
    _patches[name] = patch
    if name in sys.modules:
        patch(sys.modules[name])
