import subprocess
import sys
from pathlib import Path

import numpy as np
from media import write_images
from tiny_hub import write_siglip

from mmcrmot import CRMOTInferencer
from mmcrmot.models import hub


def test_query_finds_a_relative_model_folder_from_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    write_siglip(Path("own-siglip"), width=8)
    write_images(tmp_path / "view", np.full((12, 64, 96, 3), 90, np.uint8))
    Path("boxes.txt").write_text("".join(f"{n},-1,10,5,20,50,1\n" for n in range(1, 13)))
    options = {"model.scorer.encoder.model": "own-siglip", "model.scorer.encoder.backend": None}
    track = CRMOTInferencer(cfg_options=options, detections="boxes.txt", device="cpu")
    (wanted,) = track("view", "red", "out", fps=10, video=False).answers

    monkeypatch.chdir(tmp_path / "view")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for remembered in (hub.model_folder, hub.model_fingerprint):
        remembered.cache_clear()
    (again,) = CRMOTInferencer.query(tmp_path / "out", "red", video=False, device="cpu").answers
    assert again.scores == wanted.scores != {}


def test_what_a_query_does_not_need_is_not_imported():
    code = "import sys, mmcrmot.apis; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "torch" in loaded
    assert not {"torchvision", "torch._dynamo", "mmdet", "timm", "matplotlib"} & set(loaded)
