"""Keep downloads working when `HF_HUB_ETAG_TIMEOUT` or its like is set to mean "wait for ever".

httpcore2 hands the timeout to the system in 32-bit milliseconds, and overflows past 24 days.
"""

from typing import Any

from mmcrmot.compat.on_import import when_imported

_MAX_SECONDS = (2**31 - 1) // 1000


def _limit(constants: Any) -> None:
    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        setattr(constants, name, min(getattr(constants, name), _MAX_SECONDS))


def install() -> None:
    when_imported("huggingface_hub.constants", _limit)
