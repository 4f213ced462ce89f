"""Check a GPU: all CUDA tests, then the speed of tracking and training, offline, in ten minutes.

It needs a checkout and pytest. torch.compile is measured last, in the time that is left.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from _offline import add_device_argument

from mmcrmot.engine.devices import choose_device
from mmcrmot.terminal import short_errors

ROOT = Path(__file__).resolve().parents[2]
PASSED, FAILED, LATE = "passed", "FAILED", "out of time"
_MARK = b"pytest.mark.cuda"


def steps_for(device: str) -> dict[str, list[str]]:
    """Python's arguments for each step. On a CPU the CUDA tests skip themselves."""
    # Only these files, since others import packages that a GPU's machine need not have.
    tests = [str(p) for p in sorted(ROOT.glob("tests/**/test_*.py")) if _MARK in p.read_bytes()]
    steps = {"tests": ["-m", "pytest", "-q", "-m", "cuda", *tests]}
    for extra in ([], ["--compile"]):
        for name in ("throughput", "training"):
            script = f"tools/benchmarks/{name}.py"
            steps[" ".join([name, *extra])] = [script, "--device", device, *extra]
        steps.setdefault("feeding", ["tools/benchmarks/feeding.py"])
    return steps


def run_steps(steps: dict[str, list[str]], seconds: float) -> dict[str, str]:
    """Each in a process of its own, so that one that fails does not stop the others."""
    deadline, outcomes = time.monotonic() + seconds, {}
    for name, arguments in steps.items():
        print(f"\n== {name}", flush=True)
        command, left = [sys.executable, *arguments], deadline - time.monotonic()
        try:
            with TemporaryDirectory() as folder:  # a step that is cut off cannot tidy up
                environment = os.environ | {"HF_HUB_OFFLINE": "1", "TMPDIR": folder}
                status = subprocess.call(command, cwd=ROOT, env=environment, timeout=max(left, 0))
            outcomes[name] = FAILED if status else PASSED
        except subprocess.TimeoutExpired:
            outcomes[name] = LATE
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_device_argument(parser)
    parser.add_argument("--minutes", type=float, default=9.5, help="the limit (default: 9.5)")
    args = parser.parse_args()
    if not (ROOT / "tests").is_dir():
        parser.error("the tests are not installed with the package; run this from a checkout")
    with short_errors():
        choose_device(args.device)
    outcomes = run_steps(steps_for(args.device), 60 * args.minutes)
    print("", *(f"{name:24}{outcome}" for name, outcome in outcomes.items()), sep="\n")
    # Nothing that is shipped compiles, so those steps are only information.
    sys.exit(any(outcomes[name] != PASSED for name in outcomes if "--compile" not in name))


if __name__ == "__main__":
    main()
