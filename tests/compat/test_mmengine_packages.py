import pkgutil

from mmcrmot import compat  # noqa: F401


def test_mmcv_is_found_without_what_python_3_14_dropped(monkeypatch):
    from mmcv.utils.ext_loader import check_ops_exist
    from mmengine.utils.dl_utils import mmcv_full_available

    monkeypatch.delattr(pkgutil, "find_loader", raising=False)
    assert mmcv_full_available() and check_ops_exist()
