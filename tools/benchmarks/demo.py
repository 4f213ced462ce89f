"""Whether the demo's result survives small changes, made one at a time.

Each variant must give 3 ids, and each sentence one id in all four views. OUT keeps each variant's
detections, so a second run only links and scores again. The orders of the views replay the
detections of the default variant.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from _videos import write_video
from huggingface_hub.constants import HF_HOME

from mmcrmot.apis import CRMOTInferencer
from mmcrmot.cli.demo import SENTENCES
from mmcrmot.index.store import Index
from mmcrmot.io.demo_clips import fetch_demo_clips
from mmcrmot.io.views import open_scene, read_frames
from mmcrmot.structures import Scene, SceneResult
from mmcrmot.terminal import short_errors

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
    shutil.rmtree(out / name / "index/tracks", ignore_errors=True)
    return CRMOTInferencer(cfg_options=OPTIONS.get(name))(clips, SENTENCES, out / name, video=False)


def _encoded(clip: Path, crf: int, path: Path) -> Path:
    if not path.exists():
        (view,) = open_scene([clip]).views
        images = read_frames(view, range(view.first_frame, view.last_frame + 1))
        write_video(images, view.frame_rate, path.with_stem("unfinished"), crf).replace(path)
    return path


def in_every_order(out: Path) -> Iterator[tuple[str, SceneResult]]:
    """A camera's detections and features hold for any position, so one index serves them all."""
    if not Index(out / "default/index").exists():
        track("default", out)
    model, views = CRMOTInferencer().model, open_scene(fetch_demo_clips()).views
    with TemporaryDirectory() as folder:
        index = Index(shutil.copytree(out / "default/index", Path(folder, "index")))
        for order in permutations(range(len(views))):
            built = model.build_index(index, Scene(tuple(views[view] for view in order)), {})
            yield "".join(str(view + 1) for view in order), model.answer(built, SENTENCES)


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
            verdicts += [is_right(f"order {n}", result) for n, result in in_every_order(args.out)]
        elif name == "avx2":
            verdicts.append(is_right_on_avx2(args.out))
        else:
            verdicts.append(is_right(name, track(name, args.out)))
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    with short_errors():
        main()
