import pytest
import toy


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    return toy.write_scene(tmp_path_factory.mktemp("scenes") / "lanes")


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return toy.write_config(tmp_path_factory.mktemp("config"))


@pytest.fixture
def track(videos, config, tmp_path):
    """The arguments of a track command into `tmp_path / "out"`."""

    def arguments(*options, views=videos):
        return ["track", *views, "--out", tmp_path / "out", "--config", config, *options]

    return arguments
