"""A Re-ID config, trained on the people without sentences, against its starting weights.

PEOPLE, the queries and the galleries are those of `reidentification.py retrieval`.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from reidentification import Sightings

from mmcrmot.config import load_config
from mmcrmot.datasets.market1501 import SPLIT_FOLDERS
from mmcrmot.engine.training import run_training
from mmcrmot.io.formats.person_crops import People
from mmcrmot.models.reid.model import ReIDModel
from mmcrmot.ops.grouping import group_sums, unit
from mmcrmot.registry import MODELS
from mmcrmot.terminal import short_errors


def write_training_set(people: People, root: Path) -> None:
    folder = root / SPLIT_FOLDERS["train"][0]
    folder.mkdir(parents=True, exist_ok=True)
    for row in np.flatnonzero(~people.described):
        name = f"{people.ids[row]:04d}_c{people.cameras[row]}_{row:06d}.png"
        Image.fromarray(people.crops[row]).save(folder / name)


@torch.no_grad()
def embed(model: ReIDModel, seen: Sightings) -> np.ndarray:
    """A row for every crop, of zeros for those that are not tested."""
    embeddings = np.zeros((len(seen.ids), model.head.channels), np.float32)
    tested = np.flatnonzero(seen.tested)
    for rows in np.split(tested, np.arange(32, len(tested), 32)):
        embeddings[rows] = model.eval()([seen.people.crops[row] for row in rows]).cpu().numpy()
    return embeddings


def rank_1(seen: Sightings, embeddings: np.ndarray, one_crop: bool) -> float:
    """A person in the gallery is the mean of their crops."""
    hits = []
    for queries, rows in seen.searches(one_crop):
        people, owners = np.unique(seen.ids[rows], return_inverse=True)
        means = unit(group_sums(owners, embeddings[rows], np.ones(len(rows))))
        hits.append(people[(embeddings[queries] @ means.T).argmax(1)] == seen.ids[queries])
    return float(np.concatenate(hits).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=Path)
    parser.add_argument("work_dir", type=Path, help="for the training run, which is resumed")
    parser.add_argument("--config", default="reid_resnet18")
    args = parser.parse_args()
    with short_errors():
        names, crops = ("market1501", "ilids_vid"), args.work_dir / "crops"
        sets = {name: Sightings(args.people / name, args.work_dir) for name in names}
        write_training_set(sets["market1501"].people, crops)
        run = {"data_root": str(crops), "work_dir": str(args.work_dir), "resume": True}
        config, start = load_config(args.config, run), time.process_time()
        models = {"trained": run_training(config).model}
        print(f"Training took {(time.process_time() - start) / 60:.1f} CPU minutes")
        models["starting weights"] = MODELS.build(config.model)
        models["starting weights"].init_weights()
        for name, seen in sets.items():
            for label, model in models.items():
                embeddings = embed(model, seen)
                one, many = (rank_1(seen, embeddings, one_crop) for one_crop in (True, False))
                print(f"{name}, {label}: rank 1 {one:.1%} of one crop each, {many:.1%} of all")


if __name__ == "__main__":
    main()
