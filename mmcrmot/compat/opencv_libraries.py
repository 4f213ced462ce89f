"""Name the cure where OpenCV lacks desktop libraries such as libGL, as in a slim container.

MMEngine and mmcv require the desktop build of OpenCV, so we cannot choose the headless one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from mmcrmot.compat.on_import import around_import
from mmcrmot.errors import MissingLibraryError


@contextmanager
def _naming_the_cure(_module: ModuleType) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        library, found, _ = str(error).partition(": cannot open shared object file")
        if not found:
            raise
        raise MissingLibraryError(
            f"OpenCV needs {library}, which this machine lacks; run: "
            "pip install --force-reinstall --no-deps opencv-python-headless"
        ) from None


def install() -> None:
    around_import("cv2", _naming_the_cure)
