"""Follow the people that a sentence describes across several camera views."""

from typing import TYPE_CHECKING, Any

from mmcrmot import compat
from mmcrmot.errors import InputError
from mmcrmot.threads import limit_threads

if TYPE_CHECKING:
    from mmcrmot.apis import CRMOTInferencer, Searcher

__version__ = "0.2.0"
__all__ = ["CRMOTInferencer", "InputError", "Searcher", "__version__"]

compat.install()
limit_threads()


def __getattr__(name: str) -> Any:
    # Imported on demand, so that `mmcrmot --help` and `mmcrmot eval` start without torch.
    if name in ("CRMOTInferencer", "Searcher"):
        from mmcrmot import apis

        return getattr(apis, name)
    raise AttributeError(f"module 'mmcrmot' has no attribute {name!r}")
