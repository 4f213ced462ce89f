"""Refer-KITTI and Refer-KITTI-V2, which share a layout, and their videos without sentences."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mmcrmot.datasets.base import LabelledScene, SceneDataset
from mmcrmot.errors import InputError, InputWarning
from mmcrmot.evaluation.hota_folders import read_seqmap
from mmcrmot.io.labels import read_json
from mmcrmot.io.text import read_text
from mmcrmot.io.views import open_view
from mmcrmot.registry import DATASETS
from mmcrmot.structures import LabelledQuery, Labels, Scene, Tracks, View
from mmcrmot.structures.boxes import xywh_to_xyxy

_FRAME_RATE = 10
_Pairs = set[tuple[int, int]]  # of frame and id


@DATASETS.register_module()
class KITTI(SceneDataset):
    """KITTI's tracking videos with Refer-KITTI's boxes, where every object counts.

    Each video is a scene with one view and one sentence, which means everything. Image k is
    frame k + 1. Under `data_root`:

    - `KITTI/training/image_02/<video>/<k>.png`;
    - `KITTI/labels_with_ids/image_02/<video>/<k>.txt`, with rows of `class id left top width
      height` in fractions of the image. An image may have no file.
    """

    def load_data_list(self) -> list[dict]:
        # --cfg-options reads 0005 as a number.
        listed = [self.wanted] if isinstance(self.wanted, int) else self.wanted or []
        self.wanted = [f"{name:04d}" if isinstance(name, int) else name for name in listed]
        return super().load_data_list()

    def scene_names(self) -> list[str]:
        return sorted(path.name for path in self.root.glob("KITTI/labels_with_ids/image_02/*/"))

    def load_scene(self, name: str) -> LabelledScene:
        view = _open_video(self.root / "KITTI/training/image_02" / name)
        tracks = _read_boxes(self.root / "KITTI/labels_with_ids/image_02" / name, view)
        return LabelledScene(name, Scene((view,)), Labels(1, tracks, self._queries(name, tracks)))

    def _queries(self, video: str, tracks: Tracks) -> list[LabelledQuery]:
        return [LabelledQuery("all objects", tracks)]


@DATASETS.register_module()
class ReferKITTI(KITTI):
    """The same, with a sentence for each `expression/<video>/<slug>.json`.

    Such a file has a `sentence`, and a `label` that lists the ids it means in each image k. As in
    the benchmark, an id counts only where it has a box. Our exports list under `unsure`, in the
    same form, the ids that the sentence ignores.

    Args:
        seqmap: a file of `<video>+<slug>` lines. If given, only those sentences are used.
    """

    def __init__(self, data_root: str, seqmap: str | None = None, **options: Any) -> None:
        self.seqmap = None if seqmap is None else read_seqmap(Path(seqmap))
        super().__init__(data_root, **options)

    def scene_names(self) -> list[str]:
        return [name for name in super().scene_names() if any(self._expression_files(name))]

    def _expression_files(self, video: str) -> list[Path]:
        folder = self.root / "expression" / video
        if self.seqmap is None:
            return sorted(folder.glob("[!.]*.json"))
        return [folder / f"{slug}.json" for listed, slug in self.seqmap if listed == video]

    def _queries(self, video: str, tracks: Tracks) -> list[LabelledQuery]:
        keys = zip(tracks.frames.tolist(), tracks.ids.tolist(), strict=True)
        row_of = {key: row for row, key in enumerate(keys)}

        def rows_of(pairs: _Pairs) -> Tracks:
            return tracks[np.array(sorted(row_of[key] for key in pairs if key in row_of), np.int64)]

        queries = []
        for path in self._expression_files(video):
            text, meant, unsure = _read_expression(path)
            queries.append(LabelledQuery(text, rows_of(meant), rows_of(unsure)))
            if meant and not len(queries[-1].tracks):
                message = f"{path}: none of its ids has a box; are the labels of another version?"
                warnings.warn(message, InputWarning, stacklevel=2)
        return queries


def _open_video(folder: Path) -> View:
    if not folder.is_dir():
        raise InputError(f"{folder} does not exist; put KITTI's tracking images there")
    view = open_view(folder, _FRAME_RATE)
    for index, name in enumerate(view.images):
        if Path(name).stem != f"{index:06d}":
            raise InputError(f"{folder} holds {name} where image {index:06d} should be")
    return view


def _read_boxes(folder: Path, view: View) -> Tracks:
    paths = [path for path in sorted(folder.glob("*.txt")) if path.stem.isdecimal()]
    if paths and int(paths[-1].stem) >= len(view):
        raise InputError(f"{paths[-1]} has no image: {view.source} holds only {len(view)}")
    rows = [(int(path.stem) + 1, *row) for path in paths for row in _label_rows(path)]
    table = np.array(rows).reshape(-1, 6)
    boxes = xywh_to_xyxy(table[:, 2:] * ([view.width, view.height] * 2))
    return Tracks.build(0, table[:, 0], table[:, 1], boxes).sorted()


def _label_rows(path: Path) -> Iterator[list[float]]:
    """The id and box of each line."""
    seen = set()
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        try:
            row = [float(field) for field in line.split()[1:]]
        except ValueError:
            row = []
        if len(row) != 5 or not row[0].is_integer() or not all(abs(x) <= 2 for x in row[1:]):
            raise InputError(
                f"{where}: expected class, id, and left, top, width and height as fractions of "
                "the image"
            )
        if row[0] in seen:
            raise InputError(f"{where}: id {row[0]:.0f} occurs twice")
        seen.add(row[0])
        if min(row[3:]) <= 0:
            message = f"{where}: the box has zero or negative size, so it matches nothing"
            warnings.warn(message, InputWarning, stacklevel=2)
            row[3:] = [max(side, 0) for side in row[3:]]
        yield row


def _read_expression(path: Path) -> tuple[str, _Pairs, _Pairs]:
    """The sentence, whom it means, and of whom that is unknown."""
    content = read_json(path)
    try:
        text, label = content["sentence"], content["label"].items()
        meant, unsure = (
            {(int(image) + 1, int(name)) for image, names in listed for name in names}
            for listed in (label, content.get("unsure", {}).items())
        )
        readable = text.strip() and all(isinstance(names, list) for _, names in label)
    except AttributeError, KeyError, OverflowError, TypeError, ValueError:
        readable = False
    if not readable:
        raise InputError(f'{path}: expected {{"sentence": "...", "label": {{"0": [1, 2], ...}}}}')
    return text, meant, unsure
