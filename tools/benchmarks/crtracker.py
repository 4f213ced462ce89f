"""Time CRTracker against the same modules run in the order of the authors' release.

Weights are random, and the detector reports its ten best peaks in each 1920x1080 frame. The release
repeats everything for each sentence, evaluates every head at every cell, runs Swin twice per crop
and encodes the sentence twice per frame. It is timed on two frames and one sentence, and
multiplied. Our runs go through `test_step`, decoding and the index included. Building the models
and hashing their weights are not timed.
"""

import argparse
import copy
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine import DefaultScope
from PIL import Image
from torch import Tensor, nn
from torchvision.ops import deform_conv2d

from mmcrmot.annotation.attributes import Attributes, AttributeSchema
from mmcrmot.config import load_config
from mmcrmot.engine.devices import choose_device
from mmcrmot.io.views import open_scene, read_frames
from mmcrmot.models.layers.deform_conv import TAPS, DeformConv
from mmcrmot.models.scorers.crtracker.aptm_scorer import MAX_TOKENS
from mmcrmot.registry import MODELS
from mmcrmot.structures import Answer, Detections, Frame, Observation, Scene, SceneResult
from mmcrmot.structures.data_sample import SceneSample
from mmcrmot.terminal import short_errors

PEOPLE, SENTENCES = 10, 15


def sentences() -> list[str]:
    schema = AttributeSchema()
    outfits = [
        Attributes(coat=(coat,), trousers=(trousers,), shoes=("white",))
        for coat in schema.colours
        for trousers in ("black", "blue")
    ]
    return [schema.sentence(outfit) for outfit in outfits[:SENTENCES]]


def still_scene(
    folder: Path, views: int, frames: int, size: tuple[int, int] = (1920, 1080)
) -> Scene:
    """One random picture in every frame, so that random weights find the same people in each."""
    blocks = np.random.default_rng(0).integers(0, 256, (27, 48, 3), np.uint8)
    picture = Image.fromarray(blocks).resize(size, Image.Resampling.BICUBIC)
    folder.mkdir()
    for frame in range(1, frames + 1):
        picture.save(folder / f"{frame:06d}.jpg")
    return open_scene([folder] * views)


@torch.no_grad()
def random_models(options: dict[str, Any], image: np.ndarray) -> tuple[Any, Any]:
    """The released and the recommended config, sharing networks that behave like trained ones."""
    options = options | {
        "model.detector.max_detections": PEOPLE,
        "model.detector.min_score": 0,
        "model.detector.confident_score": 0,
        "model.detector.head.initial_edge": 12,
    }
    # Random boxes overlap, and some drop out as duplicates. Leaving the views unlinked makes up for
    # that: the recommended config then has more identities to score, never fewer.
    unlinked = {"model.associator.embedding": None, "model.associator.cross_view_embedding": None}
    # The release scores a person from their first frame on; so do we, with `min_hits`.
    configs: list[tuple[str, dict]] = [
        ("crtracker_released", {"model.associator.min_hits": 1}),
        ("crtracker", unlinked),
    ]
    torch.manual_seed(0)
    with DefaultScope.overwrite_default_scope("mmcrmot"):
        released, recommended = (
            MODELS.build(load_config(name, options | own).model) for name, own in configs
        )
    detector, scorer = released.detector, released.scorer
    for module in detector.modules():
        if isinstance(module, DeformConv):  # or every tap would read a whole cell
            nn.init.normal_(module.offsets.weight, std=0.02)
        elif isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
    detector.train().extract_features([detector.letterbox(image).fit(image)])
    # Everyone fits every sentence, so that all scores reach the answers and can be compared.
    scorer.network.cross_encoder.match_head[-1].bias.fill_(3)
    scorer.load_state_dict(scorer.state_dict())
    recommended.detector, recommended.scorer = detector, scorer
    for stage in (detector, scorer):
        stage.fingerprint = cache(stage.fingerprint)
        stage.fingerprint()
    return released.eval(), recommended.eval()


def _torchvision_forward(conv: DeformConv, inputs: Tensor) -> Tensor:
    offsets, mask = conv.offsets(inputs).split([2 * TAPS, TAPS], dim=1)
    return deform_conv2d(
        inputs, offsets, conv.weight, conv.bias, (1, 1), (1, 1), mask=mask.sigmoid()
    )


def use_dense_heads(detector: Any) -> None:
    """Evaluate every head at every cell, as the release does, until `del detector.read_heads`."""
    heads = {"edges": detector.head.edges, "offset": detector.head.offset, **detector.reid_heads}

    def read_heads(features: Tensor, images: Tensor, cells: Tensor) -> dict[str, Tensor]:
        xs, ys = cells.T
        return {name: head.dense(features)[images, :, ys, xs] for name, head in heads.items()}

    detector.read_heads = read_heads


def dense_detector(detector: Any, torchvision_operator: bool) -> Any:
    detector = copy.deepcopy(detector)
    use_dense_heads(detector)
    for module in detector.modules():
        if torchvision_operator and isinstance(module, DeformConv):
            vars(module)["forward"] = partial(_torchvision_forward, module)
    return detector


@torch.no_grad()
def release_order(model: Any, detector: Any, scene: Scene, text: str) -> Answer:
    """Answer one sentence about a scene of one view."""
    scorer, aptm = model.scorer, model.scorer.network
    observations = []
    scores: list[float] = []
    for tick, image in enumerate(read_frames(scene.views[0], range(1, scene.num_ticks + 1))):
        found: Detections = detector.detect([Frame(0, tick + 1, image)])[0]
        found = replace(found, uids=len(scores) + np.arange(len(found)))
        observations.append(Observation(scene.step_at(tick), found))
        crops = [scorer.crop(image, box) for box in found.boxes]

        ids = aptm.tokenise(text)
        padded = aptm.text_encoder([ids, [0] * (MAX_TOKENS - len(ids))])
        embeddings = torch.tensor(found.embedding("full"), device=scorer.device)
        fused = scorer.fuse(scorer.image_features(crops), embeddings)
        text_scores = fused @ aptm.text_features(padded)[0]
        # In the scorer's own batches, so that only the order of the work differs.
        logits = aptm.match_logits(aptm.encode_texts([text]), scorer.image_tokens(crops))[:, 0]
        scores += scorer.score_fusion(text_scores, logits).tolist()
    tracks = model.associator.associate(scene, observations).sorted()
    chosen = model.selector.select(scene, tracks, np.array(scores)[tracks.sources])
    return Answer(text, tracks[chosen.rows], chosen.identities)


def track(model: Any, scene: Scene, texts: Sequence[str]) -> SceneResult:
    sample = SceneSample(name="benchmark", scene=scene, texts=list(texts))
    return model.test_step({"inputs": None, "data_samples": [sample]})[0].result


def check_same(ours: Answer, theirs: Answer) -> None:
    np.testing.assert_equal(len(ours.tracks), 2 * PEOPLE)
    np.testing.assert_array_equal(ours.tracks.ids, theirs.tracks.ids)
    np.testing.assert_allclose(ours.tracks.boxes, theirs.tracks.boxes, atol=0.01)
    scores = [ours.identities[identity] for identity in theirs.identities]
    np.testing.assert_allclose(scores, list(theirs.identities.values()), rtol=1e-4)


def per_frame(scene: Scene, work: Callable[[], Any]) -> tuple[Any, np.ndarray]:
    """The work's result, and its wall and CPU seconds for each frame of each view."""
    start = np.array([time.perf_counter(), time.process_time()])
    result = work()  # arrays on the host, so a GPU has finished too
    spent = np.array([time.perf_counter(), time.process_time()]) - start
    return result, spent / sum(map(len, scene.views))


def measure(options: dict[str, Any], device: torch.device, frames: int) -> dict[str, np.ndarray]:
    """Seconds a frame for each way of running, once their outputs have proved the same."""
    texts, seconds, answers = sentences(), {}, []
    work: Callable[[], Any]
    with tempfile.TemporaryDirectory() as folder:
        short = still_scene(Path(folder, "short"), 1, 2)
        long = still_scene(Path(folder, "long"), 2, frames)
        released, recommended = random_models(options, next(read_frames(short.views[0], [1])))
        released.to(device)
        track(released, short.clip(1, 1), texts[:1])  # loads the tokenizer, and warms up
        for name, torchvision_operator in (("release", True), ("release, our operator", False)):
            detector = dense_detector(released.detector, torchvision_operator)
            work = partial(release_order, released, detector, short, texts[0])
            if device.type != "cpu":
                work()  # a GPU picks its kernels on first use
            answer, seconds[name] = per_frame(short, work)
            answers.append(answer)
        for name, asked in (("one", texts[:1]), ("many", texts)):
            work = partial(track, released, short, asked)
            if device.type != "cpu":
                work()
            result, seconds[name] = per_frame(short, work)
            for answer in answers:
                check_same(result.answers[0], answer)
        result, seconds["recommended"] = per_frame(
            long, partial(track, recommended, long, texts[:1])
        )
        identities = len(result.answers[0].identities)
        if identities < PEOPLE:
            raise RuntimeError(f"the recommended config scored only {identities} people")
        print(f"The outputs agree. The recommended config scored {identities} identities.")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")
    parser.add_argument(
        "--frames",
        type=int,
        default=25,
        help="frames in each of the recommended config's two views; its lead grows with them",
    )
    args = parser.parse_args()
    torch.backends.cudnn.allow_tf32 = False  # it rounds too coarsely to compare outputs
    with short_errors():
        seconds = measure({}, choose_device(args.device), args.frames)
    release, ours = seconds["release"], seconds["release, our operator"]
    rows = [
        ("released, 1 sentence / release's order", seconds["one"], release),
        ("  if both use our deformable operator", seconds["one"], ours),
        (
            f"released, {SENTENCES} sentences / release's order",
            seconds["many"],
            SENTENCES * release,
        ),
        ("  if both use our deformable operator", seconds["many"], SENTENCES * ours),
        ("recommended / released, 1 sentence", seconds["recommended"], seconds["one"]),
    ]
    for clock, title in enumerate(("wall", "CPU")):
        print(f"{title} seconds a frame")
        for name, fast, slow in rows:
            fast, slow = fast[clock], slow[clock]
            print(f"  {name:44}{fast:8.3f} /{slow:8.3f}{slow / fast:7.2f}x faster")


if __name__ == "__main__":
    main()
