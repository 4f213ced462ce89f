"""A labelled scene on disk, as our datasets and the benchmarks' own code read it."""

import json
import re
import shutil
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.atomic import write_text
from mmcrmot.io.formats.mot import write_tracks
from mmcrmot.io.labels import query_entry
from mmcrmot.io.sentences import folder_name
from mmcrmot.io.video.frame_table import index_video
from mmcrmot.io.views import read_frames
from mmcrmot.progress import progress
from mmcrmot.structures import LabelledQuery, Scene, Tracks, View
from mmcrmot.structures.boxes import box_centres, box_sizes, xyxy_to_xywh
from mmcrmot.structures.tracks import group_rows

# CRTrack puts the sentence in a folder's name, between "_" and ":".
_FITS_CRTRACK = re.compile(r'[^_:/\\*?"<>|\x00-\x1f]+')
_MAX_NAME_BYTES = 255


@dataclass(frozen=True, eq=False)
class Export:
    """A scene to write. `originals` gives the description that each paraphrase rewrites."""

    name: str
    split: str
    scene: Scene
    tracks: Tracks
    queries: list[LabelledQuery]
    originals: dict[str, str]

    def is_whole(self, query: LabelledQuery) -> bool:
        """Whether a sentence means every box of its ids."""
        return len(query.tracks) == np.isin(self.tracks.ids, query.tracks.ids).sum()

    def keeping(self, test: Callable[[LabelledQuery], object], reason: str) -> Export:
        kept = [query for query in self.queries if test(query)]
        if left := [query.text for query in self.queries if query not in kept]:
            message = f"left out {len(left)} sentences, such as {left[0]!r}: {reason}"
            warnings.warn(message, InputWarning, stacklevel=2)
        return replace(self, queries=kept)


def write_own_scene(root: Path, export: Export) -> Export:
    """Each writer returns the part that its layout could hold."""
    folder = root / export.name
    for number, view in enumerate(export.scene.views, 1):
        write_tracks(folder / f"gt/view{number}.txt", export.tracks.in_view(number - 1))
        _copy_view(view, folder / f"view{number}")
    entries = [json.dumps(query_entry(query, export.tracks)) for query in export.queries]
    write_text(folder / "queries.json", "[\n" + ",\n".join(entries) + "\n]\n")
    return export


def _copy_view(view: View, place: Path) -> None:
    """As a file or a folder that opens as the same view without any option."""
    if not view.images and view.stream is None and view.frame_rate == index_video(view.source).rate:
        shutil.copyfile(view.source, place.with_suffix(view.source.suffix))
        return
    write_text(place / "seqinfo.ini", _seqinfo(view))
    paths = [place / f"{number:06d}.jpg" for number in range(1, len(view) + 1)]
    if view.images:
        for name, path in zip(view.images, paths, strict=True):
            shutil.copyfile(view.source / name, path.with_suffix(Path(name).suffix))
    else:
        _save_frames(view, paths, quality=95, subsampling="4:4:4")


def write_crtrack(root: Path, export: Export) -> Export:
    views, name = export.scene.views, export.name.replace("_", "-")
    last_frames = np.array([view.last_frame for view in views])
    if (export.scene.ticks_of(np.arange(len(views)), last_frames) != last_frames - 1).any():
        raise InputError("CRTrack's layout needs views with one frame rate; use --layout own")

    def line(query: LabelledQuery) -> str:
        return f"{name}_{query.text.rstrip('. ')}"

    export = export.keeping(
        lambda q: _FITS_CRTRACK.fullmatch(q.text) and len(line(q).encode()) <= _MAX_NAME_BYTES,
        "CRTrack's layout makes each a folder's name, which these cannot be",
    )
    root = root / "CRTrack_In-domain"
    for at, view in enumerate(views):
        sequence, own = f"{name}_View{at + 1}", export.tracks.in_view(at)
        folder = root / "images" / export.split / sequence
        write_text(folder / "seqinfo.ini", _seqinfo(view) + "imDir=img1\nimExt=.jpg\n")
        write_tracks(folder / "gt/gt.txt", own)
        paths = [folder / f"img1/{sequence}_{n + 1:06d}.jpg" for n in range(len(view))]
        _save_frames(view, paths, quality=95, subsampling="4:4:4")
        if export.split == "train":
            labels = root / "labels_with_ids/train" / sequence / "img1"
            centred = np.c_[box_centres(own.boxes), box_sizes(own.boxes)]
            _write_labels(own, centred, view, [labels / f"{path.stem}.txt" for path in paths])

    texts = root / "labels_with_ids_text" / export.split
    listed = [
        f"{line(query)}.:{','.join(map(str, _ids(query.tracks)))}\n" for query in export.queries
    ]
    write_text(texts / f"tackled_text/{name}.txt", "".join(listed))
    whole = {query for query in export.queries if len(query.tracks) and export.is_whole(query)}
    # The release trains on each person's first sentence, so the fullest comes first.
    by_person = [
        f"{identity}:{query.text.rstrip('. ')}.\n"
        for query in sorted(whole, key=lambda q: (len(q.tracks), -len(q.text), q.text))
        for identity in _ids(query.tracks)
    ]
    write_text(texts / f"gt_train/{name}.txt", "".join(by_person))
    for query in export.queries:
        if export.split == "test" or query not in whole or len(query.ignored):
            folder = texts / "gt_test" / line(query)
            for at in range(len(views)):
                write_tracks(folder / f"gt/View{at + 1}.txt", query.tracks.in_view(at))
                if len(query.ignored):
                    write_tracks(folder / f"ignore/View{at + 1}.txt", query.ignored.in_view(at))
    return export


def write_refer_kitti(root: Path, export: Export) -> Export:
    """The layout knows single videos only, so each view becomes one."""
    seqmap = []
    for at, view in enumerate(export.scene.views):
        video, own = f"{export.name}-view{at + 1}", export.tracks.in_view(at)
        stems = [f"{image:06d}" for image in range(len(view))]
        images = root / "KITTI/training/image_02" / video
        _save_frames(view, [images / f"{stem}.png" for stem in stems], compress_level=1)
        labels = root / "KITTI/labels_with_ids/image_02" / video
        _write_labels(own, xyxy_to_xywh(own.boxes), view, [labels / f"{s}.txt" for s in stems])
        for query in export.queries:
            label = _ids_by_image(query.tracks.in_view(at), view)
            content = {"label": label, "ignore": {}, "video_name": video, "sentence": query.text}
            if unsure := _ids_by_image(query.ignored.in_view(at), view):
                content["unsure"] = unsure  # the benchmark's "ignore" has no part in its scores
            if query.text in export.originals:
                content["raw_sentence"] = export.originals[query.text]
            slug = folder_name(query.text)
            write_text(root / "expression" / video / f"{slug}.json", json.dumps(content))
            seqmap.append(f"{video}+{slug}\n")
    write_text(root / f"seqmaps/{export.name}.txt", "".join(seqmap))
    return export


LAYOUTS = {"own": write_own_scene, "crtrack": write_crtrack, "refer-kitti": write_refer_kitti}


def _ids(tracks: Tracks) -> list[int]:
    return np.unique(tracks.ids).tolist()


def _ids_by_image(tracks: Tracks, view: View) -> dict[int, list[int]]:
    groups = group_rows(tracks.frames - view.first_frame)
    return {image: tracks.ids[rows].tolist() for image, rows in groups}


def _seqinfo(view: View) -> str:
    return (
        f"[Sequence]\nframeRate={float(view.frame_rate):.10g}\nseqLength={len(view)}\n"
        f"imWidth={view.width}\nimHeight={view.height}\n"
    )


def _save_frames(view: View, paths: Sequence[Path], **options: Any) -> None:
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    frames = read_frames(view, range(view.first_frame, view.last_frame + 1))
    with progress(f"Saving {view.source.name}", len(view)) as advance:
        for path, image in zip(paths, frames, strict=True):
            Image.fromarray(image).save(path, **options)
            advance(1)


def _write_labels(own: Tracks, numbers: np.ndarray, view: View, paths: Sequence[Path]) -> None:
    """A file for each frame with boxes: class, id and four numbers, as fractions of the image."""
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    table = np.c_[own.ids, numbers / ((view.width, view.height) * 2)]
    for frame, rows in group_rows(own.frames):
        np.savetxt(paths[frame - view.first_frame], table[rows], "0 %d %.6f %.6f %.6f %.6f")
