"""The shipped configs, and the index that lists them."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import yaml

from mmcrmot.config import load_config, shipped_configs
from mmcrmot.models.reid.model import ReIDModel
from mmcrmot.models.trackers.base import ReferringTracker
from mmcrmot.registry import MODELS

ROOT = Path(__file__).parents[1]
ZOO = "docs/model_zoo.md"
METAFILES = yaml.safe_load((ROOT / "model-index.yml").read_text())["Import"]
# models/rmot/test_rmot_configs.py builds those two families.
NAMES = [name for name in shipped_configs() if not name.startswith(("transrmot", "temprmot"))]


@pytest.mark.parametrize("name", NAMES)
def test_a_config_loads_and_its_model_builds(name):
    config = load_config(name)
    with torch.device("meta"):
        kind = ReIDModel if name.startswith("reid") else ReferringTracker
        assert isinstance(MODELS.build(config.model), kind)
    assert config.test_dataloader.dataset and config.test_evaluator


def test_every_method_folder_is_in_the_index():
    folders = {path.parent.name for path in shipped_configs().values()}
    assert sorted(METAFILES) == sorted(f"configs/{name}/metafile.yml" for name in folders)


@pytest.mark.parametrize("path", METAFILES)
def test_a_metafile_names_files_that_exist_and_marks_published_figures(path):
    metafile = yaml.safe_load((ROOT / path).read_text())
    (collection,) = metafile["Collections"]
    pages = "".join((ROOT / page).read_text() for page in (collection["README"], ZOO))
    assert metafile["Models"]
    for model in metafile["Models"]:
        assert shipped_configs()[model["Name"]].samefile(ROOT / model["Config"])
        assert model["In Collection"] == collection["Name"]
        for result in model.get("Results", []):
            assert model["Metadata"]["Source of Results"].startswith(("published", "measured"))
            assert all(f"{value:g}" in pages for value in result["Metrics"].values())


def test_the_built_package_holds_the_index_and_what_it_names(tmp_path):
    for name in ("mmcrmot", "configs", "tools"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.py", "setup.cfg", "README.md", "model-index.yml"):
        shutil.copy(ROOT / name, tmp_path)
    command = [sys.executable, "setup.py", "build_py", "--build-lib", "built"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    shipped = tmp_path / "built/mmcrmot/.mim"
    for path in yaml.safe_load((shipped / "model-index.yml").read_text())["Import"]:
        for model in yaml.safe_load((shipped / path).read_text())["Models"]:
            assert (shipped / model["Config"]).is_file()
