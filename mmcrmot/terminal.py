"""How commands and scripts speak to the user when something is wrong."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mmcrmot.errors import InputError, InputWarning, MissingLibraryError


def printable(text: object) -> str:
    """One line that cannot drive the terminal, whatever a file name or sentence holds."""
    return "".join(c if c.isprintable() else " " for c in str(text))


def _show_warning(message: Warning | str, category: type[Warning], *_where: Any) -> None:
    if issubclass(category, InputWarning):
        print(f"warning: {printable(message)}", file=sys.stderr)


@contextmanager
def short_errors() -> Iterator[None]:
    """Print what users can mend as one line, and exit. `MMCRMOT_DEBUG=1` keeps all details."""
    if os.environ.get("MMCRMOT_DEBUG"):
        yield
        return
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning  # type: ignore[assignment]
            yield
    except (InputError, MissingLibraryError) as error:
        sys.exit(f"error: {printable(error)}")
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        sys.exit(f"error: {printable(error.strerror or error)}{printable(place)}")
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        sys.exit(130)
