"""The pass over the videos: decode, detect, embed, and store what was seen."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice

import numpy as np

from mmcrmot.io.index import Index
from mmcrmot.io.views import FrameReader
from mmcrmot.models.detectors.base import Detector
from mmcrmot.models.embedders.base import Embedder
from mmcrmot.models.lighting import exposure_gain, scaled
from mmcrmot.progress import progress
from mmcrmot.structures import Detections, Frame, Observation, Scene, Step
from mmcrmot.structures.boxes import box_sizes, crop_box
from mmcrmot.tracking.base import Scheduler
from mmcrmot.tracking.camera_motion import CameraWatcher


@contextmanager
def scene_readers(scene: Scene) -> Iterator[list[FrameReader]]:
    with ExitStack() as stack:
        yield [stack.enter_context(FrameReader(view)) for view in scene.views]


def observe(
    index: Index, scene: Scene, scheduler: Scheduler, detector: Detector, embedder: Embedder | None
) -> None:
    """Complete the index's observations, from wherever an earlier run stopped."""
    latest: list[Observation] = []
    last_seen: dict[int, int] = {}
    chunks = found = 0
    for latest in index.chunks():
        chunks += 1
        for observation in latest:
            found += len(observation.detections)
            last_seen |= observation.step.frames
    index.drop_chunks_from(chunks)
    if not (steps := scheduler.next_steps(scene, latest)):
        return
    with (
        scene_readers(scene) as readers,
        ThreadPoolExecutor(1) as decoder,
        progress("Detecting", scene.num_ticks) as advance,
    ):
        watchers = [CameraWatcher() for _ in scene.views]
        for view, number in last_seen.items():
            watchers[view].motion(readers[view].read(number))
        reached = 0
        while steps:
            latest = []
            detector.forget()
            batches = _decode_ahead(decoder, readers, steps, detector.batch_size)
            seen = _detect(batches, detector, embedder)
            for step in steps:
                parts, camera = [], {}
                for frame, part in islice(seen, len(step.frames)):
                    parts.append(part)
                    camera[frame.view] = watchers[frame.view].motion(frame.image, part.boxes)
                detections = Detections.concat(parts)
                uids = found + np.arange(len(detections))
                latest.append(Observation(step, replace(detections, uids=uids), camera))
                found += len(detections)
                advance(step.tick + 1 - reached)
                reached = step.tick + 1
            index.save_chunk(chunks, latest)
            chunks += 1
            steps = scheduler.next_steps(scene, latest)


def _decode_ahead(
    decoder: Executor, readers: list[FrameReader], steps: list[Step], size: int
) -> Iterator[list[Frame]]:
    """The steps' frames in batches. Each is decoded while the caller works on the one before."""
    frames = (
        Frame(view, number, readers[view].read(number))
        for step in steps
        for view, number in sorted(step.frames.items())
    )
    upcoming = decoder.submit(list, islice(frames, size))
    while batch := upcoming.result():
        upcoming = decoder.submit(list, islice(frames, size))
        yield batch


def _detect(
    batches: Iterator[list[Frame]], detector: Detector, embedder: Embedder | None
) -> Iterator[tuple[Frame, Detections]]:
    for batch in batches:
        for frame, detections in zip(batch, detector.detect(batch), strict=True):
            order = np.argsort(-detections.scores, kind="stable")
            detections = detections[order[(box_sizes(detections.boxes[order]) > 0).all(1)]]
            if embedder is not None and len(detections):
                gain = exposure_gain(frame.image)
                crops = [scaled(crop_box(frame.image, box), gain) for box in detections.boxes]
                looks = {"appearance": embedder.embed(crops)}
                detections = replace(detections, embeddings=detections.embeddings | looks)
            yield frame, detections
