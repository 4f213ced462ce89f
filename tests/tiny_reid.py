"""The shipped Re-ID config shrunk to train in a second, and crops in Market-1501's layout."""

import numpy as np
from PIL import Image

from mmcrmot.config import load_config

TINY = {
    "model.backbone.name": "test_resnet",
    "model.backbone.pretrained": False,
    "model.input_size": (16, 32),
    "model.head.stripes": 2,
}


def write_market(root, people=8):
    """Each person has a top and trousers of random colours, under each camera's own tint."""
    rng = np.random.default_rng(0)
    tints = {1: (1, 0.9, 0.8), 2: (0.8, 0.9, 1)}
    for person in range(1, 2 * people + 1):
        clothes = rng.uniform(0, 255, (2, 1, 3)).repeat(16, axis=0).repeat(16, axis=1)
        for shot, camera in enumerate((1, 1, 2, 2)):
            test_folder = "bounding_box_test" if shot else "query"
            folder = root / ("bounding_box_train" if person <= people else test_folder)
            folder.mkdir(parents=True, exist_ok=True)
            image = (clothes * tints[camera] + rng.normal(0, 8, clothes.shape)).clip(0, 255)
            name = f"{person:04d}_c{camera}s1_{shot:06d}_00.jpg"
            Image.fromarray(image.astype(np.uint8)).save(folder / name)
    return root


def tiny_config(data_root, work_dir, epochs=2, options=None):
    run = {"data_root": str(data_root), "work_dir": str(work_dir), "log_level": "ERROR"}
    short = {"train_cfg.max_epochs": epochs, "train_dataloader.batch_size": 16}
    return load_config("reid_resnet18", TINY | run | short | (options or {}))
