"""Time full-size TempRMOT on 15 sentences, against one sentence at a time on mmcv's attention.

Frames have KITTI's size. Weights are random, with the score heads shifted so that some queries
start tracks and some of those are referred to. Both sides run every sentence on every frame through
`test_step`, decoding included, and must give the same tracks.
"""

import argparse
import copy
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from mmcrmot.config import load_config
from mmcrmot.engine.devices import choose_device
from mmcrmot.io.views import open_scene, read_frames
from mmcrmot.models.rmot.attention import DeformableAttention
from mmcrmot.models.rmot.layers import BoxHead
from mmcrmot.registry import MODELS
from mmcrmot.structures import Answer, Scene
from mmcrmot.structures.data_sample import SceneSample
from mmcrmot.terminal import short_errors

OBJECTS = 10
SENTENCES = [
    f"{colour} cars {place}"
    for colour in ("black", "white", "red", "silver", "blue")
    for place in ("on the left", "which are parked on the right", "ahead")
]


def sliding_scene(folder: Path, frames: int) -> Scene:
    blocks = np.random.default_rng(0).integers(0, 256, (12, 40, 3), np.uint8)
    picture = np.asarray(Image.fromarray(blocks).resize((1242, 375), Image.Resampling.BICUBIC))
    for frame in range(frames):
        Image.fromarray(np.roll(picture, 4 * frame, axis=1)).save(folder / f"{frame:06d}.png")
    return open_scene([folder])


@torch.no_grad()
def random_model(options: dict[str, Any], image: np.ndarray) -> Any:
    """Its attention looks around as unevenly as a trained one's, and it finds a few objects."""
    torch.manual_seed(0)
    model = MODELS.build(load_config("temprmot_refer-kitti", options).model).eval()
    network = model.network
    for layer in network.modules():
        if isinstance(layer, DeformableAttention):
            layer.sampling_offsets.weight.normal_(std=0.05)
            layer.attention_weights.weight.normal_(std=0.05)
        elif isinstance(layer, BoxHead):  # it starts at zero, so boxes would ignore the image
            layer.mlp.layers[-1].weight.normal_(std=0.02)
    maps = network.features(model.data_preprocessor.test_frame(image))
    memory = network.encoder(maps, network.text_encoder(SENTENCES[:1]))
    final = network.decode(memory, [network.no_tracks()])[0].final
    best = final.logits.topk(OBJECTS + 1)
    heads, rules = network.temporal.refinement.score_heads, model.life_cycle
    cuts = {
        "logits": (best.values[-2:].mean(), rules.high_score),
        "refer_logits": (final.refer_logits[best.indices].mean(), rules.refer_above),
    }
    for name, (cut, threshold) in cuts.items():
        heads[name].bias += torch.logit(torch.tensor(threshold)) - cut
    return model


def with_mmcv_attention(model: Any) -> Any:
    plain = copy.deepcopy(model)
    for layer in plain.modules():
        if isinstance(layer, DeformableAttention):
            layer.forward = layer.forward_by_mmcv  # type: ignore[method-assign]
    return plain


def answer(model: Any, scene: Scene, groups: list[list[str]]) -> tuple[list[Answer], np.ndarray]:
    """The answers from one call for each group of sentences, and the wall and CPU seconds."""
    start = np.array([time.perf_counter(), time.process_time()])
    samples = [SceneSample(scene=scene, texts=texts) for texts in groups]
    model.test_step({"inputs": None, "data_samples": samples})
    seconds = np.array([time.perf_counter(), time.process_time()]) - start
    return [answer for sample in samples for answer in sample.result.answers], seconds


def check_same(ours: list[Answer], plain: list[Answer]) -> None:
    """Ids may have other numbers, since sentences that run together agree on theirs."""
    rows, error = 0, 0.0
    for pair in zip(ours, plain, strict=True):
        a, b = (x.tracks[np.lexsort((x.tracks.boxes[:, 0], x.tracks.frames))] for x in pair)
        if not np.array_equal(a.frames, b.frames):
            raise SystemExit(f"The tracks of {pair[0].text!r} differ in their frames.")
        if not len(set(zip(a.ids, b.ids, strict=True))) == len(set(a.ids)) == len(set(b.ids)):
            raise SystemExit(f"The tracks of {pair[0].text!r} differ in their ids.")
        rows, error = rows + len(a), max(error, np.abs(a.boxes - b.boxes).max(initial=0))
    if not rows or error > 0.05:
        raise SystemExit(f"No agreement: {rows} rows, and boxes up to {error:.3f} pixels apart.")
    print(f"The tracks agree: {rows} rows, with boxes at most {error:.4f} pixels apart.")


def measure(options: dict[str, Any], device: torch.device, frames: int) -> np.ndarray:
    """Seconds a frame: ours and the plain way, each by the wall clock and in CPU time."""
    with tempfile.TemporaryDirectory() as folder:
        scene = sliding_scene(Path(folder), frames)
        (image,) = read_frames(scene.views[0], [1])
        model = random_model(options, image).to(device)
        answer(model, scene.clip(1, 1), [SENTENCES[:1]])  # warms the device up
        ours, our_seconds = answer(model, scene, [SENTENCES])
        alone = [[text] for text in SENTENCES]
        plain, plain_seconds = answer(with_mmcv_attention(model), scene, alone)
    check_same(ours, plain)
    return np.stack([our_seconds, plain_seconds]) / frames


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")
    parser.add_argument("--frames", type=int, default=2, help="at least 2, so that tracks go on")
    args = parser.parse_args()
    if args.frames < 2:
        parser.error("--frames must be at least 2")
    torch.backends.cudnn.allow_tf32 = False  # it rounds too coarsely to compare outputs
    with short_errors():
        seconds = measure({}, choose_device(args.device), args.frames)
    print(
        f"Seconds a frame for {len(SENTENCES)} sentences, on {torch.get_num_threads()} thread(s):"
    )
    for clock, (ours, plain) in zip(("wall", "CPU"), seconds.T, strict=True):
        print(f"  {clock:5}{ours:8.2f} together,{plain:8.2f} one at a time: {plain / ours:.2f}x")


if __name__ == "__main__":
    main()
