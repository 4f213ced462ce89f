"""HOTA of the conditions on Refer-KITTI-V2's true boxes, which needs no pictures.

A sentence counts if the one that it rewords names no appearance. The boxes come through the
dataset's reader, and are checked against `boxes/<video>.txt`, which also has their classes. With
no pictures, the camera's motion is taken from the boxes: most cars at the roadside stand still.
"""

from collections import defaultdict
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from _refer_kitti import expressions, label_arguments
from PIL import Image

from mmcrmot.datasets.base import LabelledScene
from mmcrmot.datasets.refer_kitti import ReferKITTI
from mmcrmot.evaluation.hota import HotaScore, hota_score
from mmcrmot.language.conditions import Request, RequestReader, classes_needed
from mmcrmot.language.conditions.words import SUBJECT, Words
from mmcrmot.language.vocabulary import default_vocabulary
from mmcrmot.structures import Scene, Tracks
from mmcrmot.structures.boxes import xywh_to_xyxy
from mmcrmot.structures.row_set import RowSet
from mmcrmot.terminal import short_errors
from mmcrmot.tracking.predicates import PREDICATES, Paths
from mmcrmot.tracking.predicates.choosing import RowChooser
from mmcrmot.tracking.predicates.ego_motion import EgoMotion

SIZES = {"0013": (1242, 375), "0017": (1224, 370), "0018": (1238, 374), "0020": (1241, 376)}
CLASSES = {"person": (1,), "car": (3, 4)}
SIDES = {"on the left", "on the right"}


def load(labels: Path, video: str, scratch: Path) -> tuple[LabelledScene, np.ndarray]:
    """The scene, with blank pictures, and the class of each of its rows."""
    table = np.loadtxt(labels / "boxes" / f"{video}.txt", delimiter=",")
    table = table[np.lexsort((table[:, 1], table[:, 0]))]
    root, files = scratch / video, labels / "KITTI/labels_with_ids"
    (pictures := root / "KITTI/training/image_02" / video).mkdir(parents=True)
    (root / "KITTI/labels_with_ids").symlink_to(files.resolve())
    (root / "expression").symlink_to((labels / "expression").resolve())
    Image.new("L", next(s for last, s in SIZES.items() if video <= last)).save(root / "blank.png")
    for image in range(1 + max(int(p.stem) for p in (files / "image_02" / video).glob("*.txt"))):
        (pictures / f"{image:06d}.png").hardlink_to(root / "blank.png")
    (scene,) = ReferKITTI(str(root), scenes=[video]).labelled_scenes()
    rows = scene.labels.tracks
    np.testing.assert_array_equal(np.c_[rows.frames, rows.ids], table[:, :2])
    np.testing.assert_allclose(rows.boxes, xywh_to_xyxy(table[:, 2:6]), atol=1.5)
    return scene, table[:, 7]


def ego_motion_of(scene: Scene, cars: Tracks) -> EgoMotion:
    if not len(cars):
        return EgoMotion.fixed()
    paths, view = Paths(scene, cars, lambda _: EgoMotion.fixed(), True), scene.views[0]
    off_centre, heights = paths.centres[:, 0] - view.width / 2, paths.heights
    growth = np.diff(np.log(heights), prepend=0) / paths.elapsed
    pan = np.diff(off_centre, prepend=0) / paths.elapsed - off_centre * growth
    rates = np.c_[paths.mean(pan, 0.5), paths.mean(growth * paths.usual_heights / heights, 0.5)]
    whole = (paths.rows.boxes > 2).all(1) & (paths.rows.boxes[:, 2:] < paths.sizes - 2).all(1)
    votes = whole & ~PREDICATES.get("ahead")(paths) & ~np.isnan(rates).any(1)
    near = [rates[votes & (np.abs(paths.times - time) < 1.5)] for time in view.times]
    pan, zoom = np.array([np.median(r, axis=0) if len(r) else (0, 0) for r in near]).T
    advances = zoom > 0.03
    moved = np.cumsum(pan * advances) / float(view.frame_rate)
    return EgoMotion(view.times, np.c_[moved, 0 * moved], zoom * advances)


@cache
def read(text: str) -> tuple[str, Request]:
    name = next(iter(classes_needed(text, CLASSES)), "person")
    return name, RequestReader(default_vocabulary(), [name]).read(text)


def names_in(text: str) -> set[str]:
    return {condition.name for term in read(text)[1].terms() for condition in term.conditions}


def kind_of(text: str) -> str | None:
    """None if it says more of their looks than their class."""
    (term, *others), vocabulary = read(text)[1].terms(), default_vocabulary()
    tokens = [t for t in vocabulary.tokenize(term.appearance) if t.role != "article"]
    bare = [t.role for t in Words(term.appearance, vocabulary).tokens if t.role != "article"]
    if others or bare != [SUBJECT] or tokens[0].value not in ("person", "car", "vehicle"):
        return None
    names = names_in(text)
    return "class and side" if names <= SIDES else "ahead" if names == {"ahead"} else "motion"


def main() -> None:
    args = label_arguments(__doc__).parse_args()
    scores = defaultdict(list)
    for video in args.videos:
        with TemporaryDirectory() as scratch:
            labelled, classes = load(args.labels, video, Path(scratch))
        scene, everyone = labelled.scene, labelled.labels.tracks
        rows = {name: everyone[np.isin(classes, codes)] for name, codes in CLASSES.items()}
        choosers, ego_motion = {}, ego_motion_of(scene, rows["car"])
        for name, own in rows.items():
            anyone: dict[str, RowSet] = defaultdict(partial(RowSet.of, own.tracklets()))
            choosers[name] = RowChooser(scene, own, [ego_motion].__getitem__, anyone, name == "car")
        entries, queries = expressions(args.labels, video), labelled.labels.queries
        sources = [entry.get("raw_sentence") or entry["sentence"] for entry in entries]
        sides: dict[str, set] = defaultdict(set)
        for source, query in zip(sources, queries, strict=True):
            if kind_of(source) == "class and side":
                sides[query.tracks.digest()] |= names_in(source)
        for source, query in zip(sources, queries, strict=True):
            if kind := kind_of(source):
                name, request = read(query.text)
                chosen = rows[name][choosers[name].rows(request).holds(rows[name])]
                scores[kind].append([hota_score(query.tracks, r) for r in (chosen, rows[name])])
                if kind == "class and side" and sides[query.tracks.digest()] != SIDES:
                    scores[f"{kind}, unless left and right have one label"] += scores[kind][-1:]
    for kind, pairs in sorted(scores.items()):
        ours, plain = (HotaScore.pool(each).figures()["HOTA"] for each in zip(*pairs, strict=True))
        print(f"{kind}: {len(pairs)} sentences, HOTA {ours:.1f}; the whole class gives {plain:.1f}")


if __name__ == "__main__":
    with short_errors():
        main()
