from pathlib import Path

import pytest
from damage import DAMAGES

from mmcrmot.io.cache import ensure_cached

CONTENTS = {"graph.xml": b"layers", "graph.bin": bytes(range(256)) * 5000}


@pytest.mark.parametrize("name", [*CONTENTS, "graph.crc32"])
@pytest.mark.parametrize("damage", [*DAMAGES, Path.unlink])
def test_files_are_made_again_only_after_damage(tmp_path, name, damage):
    files, calls = [tmp_path / name for name in CONTENTS], []

    def make(folder):
        calls.append([(folder / name).write_bytes(data) for name, data in CONTENTS.items()])

    for _ in range(2):
        ensure_cached(files, make)
    assert len(calls) == 1
    damage(tmp_path / name)
    ensure_cached(files, make)
    assert len(calls) == 2 and {path.name: path.read_bytes() for path in files} == CONTENTS


def test_a_failure_leaves_no_file(tmp_path):
    def make(folder):
        (folder / "half.txt").write_text("half")
        raise OSError("the disk is full")

    with pytest.raises(OSError, match="full"):
        ensure_cached([tmp_path / "half.txt"], make)
    assert not list(tmp_path.rglob("*.txt"))
