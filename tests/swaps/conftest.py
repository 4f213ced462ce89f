import pytest
import toy


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    return toy.write_scene(tmp_path_factory.mktemp("scene"), 8, 1)[0]
