"""Whether the demo's result survives small changes, made one at a time.

Each variant must give 3 ids, and each sentence one id in all four views. OUT keeps each variant's
detections, so a second run only links and scores again. The orders of the views replay the
detections and embeddings of the default variant.
"""

import argparse
import os
import subprocess
import sys
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
from _videos import write_video
from huggingface_hub.constants import HF_HOME

from mmcrmot.apis import CRMOTInferencer
from mmcrmot.cli.demo import SENTENCES
from mmcrmot.io.demo_clips import fetch_demo_clips
from mmcrmot.io.index import Index
from mmcrmot.io.views import open_scene, read_frames
from mmcrmot.models.trackers.reid import SPREADS
from mmcrmot.structures import Observation, Scene, SceneResult, Tracks
from mmcrmot.structures.tracks import NO_SOURCE, group_rows
from mmcrmot.terminal import short_errors
from mmcrmot.tracking.scene_associator import SceneAssociator
from mmcrmot.tracking.track_embeddings import MeanEmbeddings

PEOPLE = 3
OPTIONS: dict[str, dict] = {
    "default": {},
    "float32": {"model.detector.backend.int8": False},
    "rate4": {"model.scheduler.rate": 4},
    "rate6": {"model.scheduler.rate": 6},
}
CRFS = {"crf18": 18, "crf28": 28}
VARIANTS = [*OPTIONS, *CRFS, "avx2", "orders"]


def is_right(name: str, result: SceneResult) -> bool:
    ids = len(np.unique(result.tracks.ids))
    found = [
        {each: len(np.unique(answer.tracks.of_ids([each]).views)) for each in answer.identities}
        for answer in result.answers
    ]
    right = ids == PEOPLE and all(list(views.values()) == [4] for views in found)
    right &= len({each for views in found for each in views}) == len(SENTENCES)
    verdict = "right" if right else "WRONG"
    print(f"{name}: {verdict}; {ids} ids; views by id, for each sentence: {found}", flush=True)
    return right


def track(name: str, out: Path) -> SceneResult:
    clips = fetch_demo_clips()
    if name in CRFS:
        clips = [_encoded(clip, CRFS[name], out / f"{name}-{clip.name}") for clip in clips]
    for later_stage in (out / name).glob("index/*.npz"):
        later_stage.unlink()
    return CRMOTInferencer(cfg_options=OPTIONS.get(name))(clips, SENTENCES, out / name, video=False)


def _encoded(clip: Path, crf: int, path: Path) -> Path:
    if not path.exists():
        (view,) = open_scene([clip]).views
        images = read_frames(view, range(view.first_frame, view.last_frame + 1))
        write_video(images, view.frame_rate, path.with_stem("unfinished"), crf).replace(path)
    return path


def is_alike_in_every_order(out: Path) -> bool:
    """Whether every order groups the same detections, which then get the same scores."""
    index = Index(out / "default/index")
    views, observations = index.scene().views, list(index.observations())
    wanted, stored = _identities(Tracks(**index.require("tracks"))), index.load("tracks", "reid")

    def embed(rows: Tracks) -> list[MeanEmbeddings]:
        assert stored is not None
        track_of = dict(stored["rows"].tolist())
        tracks = [track_of[rows.sources[own[0]]] for _, own in group_rows(rows.ids)]
        return [MeanEmbeddings(stored[kind][tracks], spread) for kind, spread in SPREADS.items()]

    associator, verdicts = SceneAssociator().with_reid(embed), []
    for order in permutations(range(len(views))):
        scene = Scene(tuple(views[view] for view in order))
        tracks = associator.associate(scene, (_reordered(each, order) for each in observations))
        verdicts.append(_identities(tracks) == wanted)
        name = "".join(str(view + 1) for view in order)
        print(f"order {name}: {'the same ids' if verdicts[-1] else 'WRONG'}", flush=True)
    return all(verdicts)


def _identities(tracks: Tracks) -> set[frozenset[int]]:
    return {frozenset(tracks.sources[own]) - {NO_SOURCE} for _, own in group_rows(tracks.ids)}


def _reordered(observation: Observation, order: tuple[int, ...]) -> Observation:
    found, step = observation.detections, observation.step
    frames = {order.index(view): frame for view, frame in step.frames.items()}
    return Observation(
        replace(step, frames=dict(sorted(frames.items()))),
        replace(found, views=np.argsort(order)[found.views]),
        {order.index(view): motion for view, motion in observation.camera.items()},
    )


def is_right_on_avx2(out: Path) -> bool:
    """OpenVINO reads its limit once, and what it converted for this processor must not be used."""
    print("held to AVX2,", end=" ", flush=True)
    settings = {"ONEDNN_MAX_CPU_ISA": "AVX2", "XDG_CACHE_HOME": str(out.absolute() / "avx2/cache")}
    settings["HF_HOME"] = HF_HOME  # or else it would move with the cache
    command = [sys.executable, __file__, str(out / "avx2"), "default"]
    return not subprocess.run(command, env=os.environ | settings).returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the results")
    parser.add_argument("variants", nargs="*", choices=VARIANTS, help="default: all")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    verdicts = []
    for name in args.variants or VARIANTS:
        if name == "orders":
            if not (args.out / "default/report.html").exists():
                verdicts.append(is_right("default", track("default", args.out)))
            verdicts.append(is_alike_in_every_order(args.out))
        elif name == "avx2":
            verdicts.append(is_right_on_avx2(args.out))
        else:
            verdicts.append(is_right(name, track(name, args.out)))
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    with short_errors():
        main()
