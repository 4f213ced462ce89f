import hashlib
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from damage import DAMAGES

from mmcrmot.errors import InputError
from mmcrmot.io import demo_clips
from mmcrmot.io.demo_clips import fetch_demo_clips

CONTENTS = [f"clip {number}".encode() for number in range(1, 5)]


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """A stand-in wheel, in a folder that is pip's only index."""
    path = tmp_path / "index/pose2sim-0.10.49-py3-none-any.whl"
    path.parent.mkdir()
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "pose2sim-0.10.49.dist-info/METADATA",
            "Metadata-Version: 2.1\nName: pose2sim\nVersion: 0.10.49\n"
            "Requires-Python: >=4\nRequires-Dist: absent\n",
        )
        archive.writestr("pose2sim-0.10.49.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        for number, content in enumerate(CONTENTS, 1):
            archive.writestr(f"Pose2Sim/Demo_MultiPerson/videos/cam0{number}.mp4", content)
    monkeypatch.setattr(demo_clips, "WHEEL_SHA256", hashlib.sha256(path.read_bytes()).hexdigest())
    monkeypatch.setattr(demo_clips, "cache_dir", lambda: tmp_path / "cache")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", path.parent.as_uri())
    return path


def test_two_runs_at_once_share_one_download_which_is_cached(wheel, monkeypatch):
    def download_once(folder, download=demo_clips._download_wheel):
        path = download(folder)
        wheel.unlink()
        return path

    monkeypatch.setattr(demo_clips, "_download_wheel", download_once)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: fetch_demo_clips(), range(2))
    assert first == second == fetch_demo_clips()
    assert [clip.read_bytes() for clip in first] == CONTENTS


def test_a_damaged_clip_is_fetched_again(wheel):
    DAMAGES[0](fetch_demo_clips()[2])
    assert [clip.read_bytes() for clip in fetch_demo_clips()] == CONTENTS


def test_a_wheel_with_another_hash_is_refused(wheel, tmp_path):
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.writestr("extra", "")
    with pytest.raises(InputError, match="expected hash"):
        fetch_demo_clips()
    assert not list(tmp_path.rglob("*.mp4"))


def test_no_index_gives_one_line(wheel):
    wheel.unlink()
    with pytest.raises(InputError, match=r"^cannot download the demo clips .*package index$"):
        fetch_demo_clips()


def test_an_unusable_cache_is_named(wheel, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(InputError, match="cannot store the demo clips in"):
        fetch_demo_clips()
