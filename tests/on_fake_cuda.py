"""Runs three tiny models on an emulated GPU, and prints TempRMOT's waits for it in each frame.

The emulation cannot be undone, so this needs a process of its own, with `fake_cuda` on its path.
"""

import sys
from pathlib import Path

import fake_cuda
import numpy as np
import tiny_crtracker
import tiny_rmot
from safetensors.numpy import load_file, save_file
from tiny_hub import write_detr, write_siglip

from mmcrmot.config import load_config
from mmcrmot.engine.building import build_model
from mmcrmot.io.views import open_scene

folder = Path(sys.argv[1])
root = tiny_crtracker.write_scene(folder / "scene", frames=6)
scene, texts = open_scene([root / "view1", root / "view2"], 5), ["a person in red", "a blue coat"]
everyone = {"min_score": 0.0, "confident_score": 0.0}
weights = load_file(path := Path(detr := write_detr(folder / "detr"), "model.safetensors"))
weights["class_labels_classifier.bias"] = np.float32([0, 20, 0])  # every box is surely a person
save_file(weights, path)
zero_shot = {
    "model.detector": {"model": detr, "input_pixels": 96 * 64, "canvas": None},
    "model.scorer.encoder.model": write_siglip(folder / "siglip", width=16),
}
crtracker = tiny_crtracker.tiny_config(
    folder,
    root,
    options={"model.detector": everyone | {"max_detections": 3, "head": {"initial_edge": 3}}},
)
two_stage = [
    build_model(load_config("zero_shot", zero_shot).model, None),
    build_model(crtracker.model, Path(crtracker.load_from)),
]
temprmot = tiny_rmot.restless_model(folder, "temprmot_refer-kitti")
one_view = open_scene([root / "view1"])
on_the_cpu = tiny_rmot.predict(temprmot, one_view, texts).tracks

fake_cuda.install()
for model in two_stage:
    assert len(tiny_rmot.predict(model.to("cuda"), scene, texts).tracks), type(model)

temprmot.to("cuda")
waits = []
for frames in (2, 2, 6):  # the first fills caches
    fake_cuda.N.clear()
    tracks = tiny_rmot.predict(temprmot, one_view.clip(1, frames), texts).tracks
    waits.append(fake_cuda.N["h2d"] + fake_cuda.N["d2h"])
assert len(tracks) and tracks.ids.tolist() == on_the_cpu.ids.tolist()
np.testing.assert_allclose(tracks.boxes, on_the_cpu.boxes, atol=0.05)
print((waits[2] - waits[1]) / 4)
