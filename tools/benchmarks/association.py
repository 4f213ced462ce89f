"""SceneAssociator against its baselines, and its linker on CRTrack's true boxes."""

import argparse
import tarfile
import tempfile
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.evaluation import cross_view_score
from mmcrmot.evaluation.matching import drop_ignored
from mmcrmot.index.migration import readable
from mmcrmot.index.store import Index
from mmcrmot.io.formats.mot import read_tracks
from mmcrmot.io.labels import read_labels
from mmcrmot.ops.interpolation import interpolate
from mmcrmot.structures import Observation, Scene, Tracks, View
from mmcrmot.structures.boxes import box_sizes
from mmcrmot.structures.straightening import straight_rows, straight_scene
from mmcrmot.structures.tracks import group_rows
from mmcrmot.terminal import short_errors
from mmcrmot.tracking.linker import SceneLinker
from mmcrmot.tracking.mvmhat.associator import MvMHAT
from mmcrmot.tracking.scene_associator import SceneAssociator

CRTRACK_SCENES = {
    "fixed": ("cross_domain.tar.xz", ("Garden1", "Garden2", "ParkingLot")),
    "moving": ("in_domain.tar.xz", ("Circle", "Gate2", "Side")),
}


def link_crtrack(data: Path) -> None:
    """Link each view's true tracks, with their ids shuffled, from the boxes alone."""
    random = np.random.default_rng(0)
    for cameras, (name, scenes) in CRTRACK_SCENES.items():
        if not (data / name).is_file():
            raise InputError(f"{data / name} does not exist")
        with tempfile.TemporaryDirectory() as scratch, tarfile.open(data / name) as archive:
            archive.extractall(scratch, filter="data")
            truths = {scene: _everyone(Path(scratch), scene) for scene in scenes}
        scores = []
        for scene, truth in truths.items():
            count, times = truth.views.max() + 1, np.arange(truth.frames.max() + 1) / 30
            view = View(Path(scene), 1920, 1080, Fraction(30), times, first_frame=0)
            shuffles = np.array([random.permutation(truth.ids.max() + 1) for _ in range(count)])
            given = replace(truth, ids=shuffles[truth.views, truth.ids])
            linked = SceneLinker().link_tracks(Scene((view,) * count), given)
            scores.append(cross_view_score(truth, linked, count, "paper").cvidf1)
            print(f"{scene}: CVIDF1 {scores[-1]:.1f}", flush=True)
        print(f"{cameras} cameras: mean CVIDF1 {np.mean(scores):.1f}")


def _everyone(folder: Path, scene: str) -> Tracks:
    """The people of all of a scene's sentences."""
    files = sorted(folder.glob(f"*/gt/*/{scene}_*/gt/View*.txt"))
    rows = Tracks.concat(
        read_tracks(file, int(file.stem.removeprefix("View")) - 1) for file in files
    )
    _, distinct = np.unique([rows.views, rows.frames, rows.ids], axis=1, return_index=True)
    return rows[distinct[(box_sizes(rows.boxes[distinct]) > 0).all(1)]]


def byte_track(scene: Scene, observations: list[Observation]) -> Tracks:
    """One view through the `trackers` package, with the frames between samples interpolated."""
    from supervision import Detections
    from trackers import ByteTrackTracker

    view = scene.views[0]
    tracker = ByteTrackTracker(frame_rate=len(observations) / (len(view) / float(view.frame_rate)))
    parts = []
    for observation in observations:
        found = observation.detections
        # Its default score limits then draw the line where the detector does.
        scores = np.where(found.confident, 0.9, 0.4)
        result = tracker.update(Detections(found.boxes, confidence=scores))
        ids = np.asarray(result.tracker_id)
        parts.append(Tracks.build(0, observation.step.frames[0], ids, result.xyxy))
    rows = Tracks.concat(parts)
    rows = rows[rows.ids >= 0]
    filled = []
    for identity, own in group_rows(rows.ids):
        frames = np.arange(rows.frames[own[0]], rows.frames[own[-1]] + 1)
        boxes = interpolate(frames, rows.frames[own], rows.boxes[own])
        filled.append(Tracks.build(0, frames, identity + 1, boxes))
    return Tracks.concat(filled)


def compare(scene_folder: Path, run: Path) -> None:
    """Score each associator on the detections and embeddings of one run."""
    index, labels = readable(Index(run / "index")), read_labels(scene_folder)
    if not index.exists():
        raise InputError(f"{run} holds no index")
    scene, observations = straight_scene(index.scene()), list(index.observations())
    labels = replace(labels, tracks=straight_rows(index.scene(), labels.tracks))
    mvmhat = MvMHAT(single_view="appearance", cross_view="appearance")
    for name, associator in (("ours", SceneAssociator()), ("MvMHAT", mvmhat)):
        tracks = drop_ignored(associator.associate(scene, observations), labels)
        score = cross_view_score(labels.tracks, tracks, labels.num_views, "paper", scene)
        print(f"all views, {name}: CVIDF1 {score.cvidf1:.1f}")

    methods: dict[str, Callable[..., Tracks]] = {"ours": SceneAssociator().associate}
    if find_spec("trackers"):
        methods["ByteTrack"] = byte_track
    else:
        print("ByteTrack is left out: pip install trackers")
    for number, view in enumerate(scene.views):
        alone = [_only(each, number) for each in observations if number in each.step.frames]
        for name, method in methods.items():
            tracks = method(Scene((view,)), alone)
            tracks = drop_ignored(replace(tracks, views=tracks.views + number), labels)
            score = cross_view_score(
                labels.tracks.in_view(number), tracks, labels.num_views, "paper"
            )
            print(f"view {number + 1} alone, {name}: IDF1 {score.cvidf1:.1f}")


def _only(observation: Observation, view: int) -> Observation:
    found = observation.detections.in_view(view)
    return Observation(
        replace(observation.step, frames={0: observation.step.frames[view]}),
        replace(found, views=np.zeros_like(found.views)),
        {0: observation.camera[view]} if view in observation.camera else {},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    crtrack = commands.add_parser("crtrack", help=link_crtrack.__doc__)
    crtrack.add_argument("data", type=Path, help="holds cross_domain.tar.xz and in_domain.tar.xz")
    baselines = commands.add_parser("baselines", help=compare.__doc__)
    baselines.add_argument("scene", type=Path, help="a labelled scene's folder")
    baselines.add_argument("run", type=Path, help="its results, from mmcrmot track")
    args = parser.parse_args()
    with short_errors():
        if args.command == "crtrack":
            link_crtrack(args.data)
        else:
            compare(args.scene, args.run)


if __name__ == "__main__":
    main()
