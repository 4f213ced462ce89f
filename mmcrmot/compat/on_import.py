"""Run a patch as a module is imported, so that patching costs no start-up time."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

Patch = Callable[[Any], None]
Wrapper = Callable[[ModuleType], AbstractContextManager]
_wrappers: dict[str, Wrapper] = {}


class _PatchingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        with _wrappers[module.__name__](module):
            super().exec_module(module)


class _PatchingFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _wrappers else None
        if spec is not None and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _PatchingLoader(name, spec.loader.path)
        return spec


sys.meta_path.insert(0, _PatchingFinder)


def around_import(name: str, wrapper: Wrapper) -> None:
    """Run the code of the module `name` inside the context that `wrapper` gives for it."""
    _wrappers[name] = wrapper


def when_imported(name: str, patch: Patch) -> None:
    """Call `patch` with the submodule `name`: now if it is loaded, else as soon as it is."""

    @contextmanager
    def afterwards(module: ModuleType) -> Iterator[None]:
        yield
        patch(module)

    around_import(name, afterwards)
    if name in sys.modules:
        patch(sys.modules[name])
