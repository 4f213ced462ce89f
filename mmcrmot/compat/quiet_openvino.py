"""OpenVINO without its telemetry. Import it from here, never directly.

`import openvino` reports itself over the network and writes a client id to the home folder, through
the package `openvino_telemetry`. Where that cannot be imported, OpenVINO uses an empty stand-in.
"""

import importlib
import sys
from typing import Any

sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

ov: Any = importlib.import_module("openvino")
ops = ov.opset13
