"""The pass over the videos: decode, detect, embed, and store what was seen."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import count, islice

import numpy as np

from mmcrmot.io.frames import FrameReader, read_straight
from mmcrmot.io.index import Index
from mmcrmot.models.detectors.base import Detector
from mmcrmot.models.embedders.base import Embedder
from mmcrmot.models.lighting import exposure_gain, scaled
from mmcrmot.progress import progress
from mmcrmot.structures import Detections, Frame, Observation, Scene, Step
from mmcrmot.structures.boxes import box_sizes, crop_box
from mmcrmot.structures.straightening import straight_image, straight_rows, straight_scene
from mmcrmot.tracking.base import Scheduler
from mmcrmot.tracking.camera_motion import CameraWatcher


@contextmanager
def scene_readers(scene: Scene) -> Iterator[list[FrameReader]]:
    with ExitStack() as stack:
        yield [stack.enter_context(FrameReader(view)) for view in scene.views]


def observe(
    index: Index, scene: Scene, scheduler: Scheduler, detector: Detector, embedder: Embedder | None
) -> bool:
    """Make the chunks of observations that the index lacks. Returns whether there were any.

    They are in the pixels of the straightened pictures.
    """
    straight = straight_scene(scene)
    latest: list[Observation] = []
    last_seen: dict[int, int] = {}
    found, changed, observer = 0, False, None
    with ExitStack() as stack:
        for number in count():
            if not (steps := scheduler.next_steps(straight, latest)):
                break
            stored = index.chunk(number) or []
            latest = stored
            if [observation.step for observation in stored] != steps:
                detector.forget()
                observer = observer or _Observer(stack, scene, detector, embedder)
                latest = observer.observe(steps, last_seen)
            # A chunk made again on another machine may have more boxes, which shifts later uids.
            uids = Detections.concat(observation.detections for observation in latest).uids
            if latest is not stored or (uids[:1] != found).any():
                latest, changed = list(_numbered(latest, found)), True
                index.save_chunk(number, latest)
            found += len(uids)
            for step in steps:
                last_seen |= step.frames
    return changed


def _numbered(observations: list[Observation], first: int) -> Iterator[Observation]:
    for observation in observations:
        uids = first + np.arange(len(observation.detections))
        yield replace(observation, detections=replace(observation.detections, uids=uids))
        first += len(uids)


class _Observer:
    """Holds the videos open until `stack` is closed."""

    def __init__(
        self, stack: ExitStack, scene: Scene, detector: Detector, embedder: Embedder | None
    ) -> None:
        self.scene, self.detector, self.embedder = scene, detector, embedder
        self.readers = stack.enter_context(scene_readers(scene))
        self.decoder = stack.enter_context(ThreadPoolExecutor(1))
        self.advance: Callable = stack.enter_context(progress("Detecting", scene.num_ticks))
        self.reached = 0
        self.watchers = [CameraWatcher() for _ in scene.views]
        self.watched: dict[int, int] = {}

    def observe(self, steps: list[Step], last_seen: dict[int, int]) -> list[Observation]:
        """`last_seen` has each view's frame before `steps`, which camera motion starts from."""
        for view, number in last_seen.items() - self.watched.items():
            self.watchers[view] = CameraWatcher()
            self.watchers[view].motion(read_straight(self.readers[view], number))
        seen = self._detect(steps)
        observations = []
        self.watched = dict(last_seen)
        for step in steps:
            parts, camera = [], {}
            for frame, part in islice(seen, len(step.frames)):
                parts.append(part)
                camera[frame.view] = self.watchers[frame.view].motion(frame.image, part.boxes)
            observations.append(Observation(step, Detections.concat(parts), camera))
            self.watched |= step.frames
            self.advance(step.tick + 1 - self.reached)
            self.reached = step.tick + 1
        return observations

    def _detect(self, steps: list[Step]) -> Iterator[tuple[Frame, Detections]]:
        as_stored = self.detector.takes_stored_pixels
        read = FrameReader.read if as_stored else read_straight
        frames = (
            Frame(view, number, read(self.readers[view], number))
            for step in steps
            for view, number in sorted(step.frames.items())
        )
        for batch in _decode_ahead(self.decoder, frames, self.detector.batch_size):
            for frame, found in zip(batch, self.detector.detect(batch), strict=True):
                if as_stored:
                    image = straight_image(self.scene.views[frame.view], frame.image)
                    frame, found = replace(frame, image=image), straight_rows(self.scene, found)
                yield frame, _embedded(frame, found, self.embedder)


def _decode_ahead(decoder: Executor, frames: Iterator[Frame], size: int) -> Iterator[list[Frame]]:
    """The frames in batches. Each is decoded while the caller works on the one before."""
    upcoming = decoder.submit(list, islice(frames, size))
    while batch := upcoming.result():
        upcoming = decoder.submit(list, islice(frames, size))
        yield batch


def _embedded(frame: Frame, detections: Detections, embedder: Embedder | None) -> Detections:
    """The boxes that have an area, best first, with their appearance embeddings."""
    order = np.argsort(-detections.scores, kind="stable")
    detections = detections[order[(box_sizes(detections.boxes[order]) > 0).all(1)]]
    if embedder is None or not len(detections):
        return detections
    gain = exposure_gain(frame.image)
    crops = [scaled(crop_box(frame.image, box), gain) for box in detections.boxes]
    looks = {"appearance": embedder.embed(crops)}
    return replace(detections, embeddings=detections.embeddings | looks)
