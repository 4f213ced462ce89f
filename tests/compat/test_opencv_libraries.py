import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("library", ["libGL.so.1", "libxcb.so.1"])
def test_a_missing_desktop_library_names_the_cure(tmp_path, library):
    message = f"{library}: cannot open shared object file: No such file or directory"
    (tmp_path / "cv2.py").write_text(f"raise ImportError({message!r})")
    code = "from mmcrmot.terminal import short_errors\nwith short_errors(): import cv2"
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "MMCRMOT_DEBUG": ""}
    run = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    (line,) = run.stderr.decode().splitlines()
    assert run.returncode == 1 and line.startswith(f"error: OpenCV needs {library}")
    assert line.endswith("opencv-python-headless")
