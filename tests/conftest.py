import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def test_data():
    """The folder of reference outputs and real footage, which is not part of the project."""
    folder = os.environ.get("MMCRMOT_TEST_DATA")
    if not folder:
        pytest.skip("MMCRMOT_TEST_DATA is not set")
    assert Path(folder).is_dir(), f"MMCRMOT_TEST_DATA names no folder: {folder}"
    return Path(folder)


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no GPU")
