"""Keep thread pools within the cores that a container allows. Libraries count the host's."""

import math
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


@cache
def core_limit() -> int | None:
    """The cores that this process may use, if they are fewer than the machine's."""
    present = os.cpu_count() or 1
    allowed = min([os.process_cpu_count() or present, *map(math.ceil, _quotas())])
    return allowed if allowed < present else None


def _quotas() -> list[float]:
    """In cores, for the process's control group and each above it, in versions 1 and 2."""
    quotas = []
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        mount = _CGROUPS / "cpu" if controllers else _CGROUPS
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            # A container sees only some of the groups, and "max" is no limit.
            with suppress(OSError, ValueError):
                text = " ".join((mount / group / file).read_text() for file in files)
                quota, period = map(int, text.split())
                quotas.append(quota / period)
    return [quota for quota in quotas if quota > 0]


def limit_threads() -> None:
    """Bound PyTorch, which OpenVINO follows, OpenCV and BLAS, unless `OMP_NUM_THREADS` is set."""
    if "OMP_NUM_THREADS" in os.environ or (limit := core_limit()) is None:
        return
    # Libraries read these as they load. Those that have loaded must be told.
    for name in ("OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "RAYON_NUM_THREADS"):
        os.environ.setdefault(name, str(limit))
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(min(limit, torch.get_num_threads()))
    if cv2 := sys.modules.get("cv2"):
        cv2.setNumThreads(min(limit, cv2.getNumThreads()))
    if "numpy" in sys.modules:
        from threadpoolctl import ThreadpoolController

        for pool in ThreadpoolController().lib_controllers:
            pool.set_num_threads(min(limit, pool.num_threads))


def scaler_threads() -> int | None:
    """For PyAV's reformatters, each of which would start a thread for every core of the host."""
    return None if core_limit() is None else 1
