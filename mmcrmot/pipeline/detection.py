"""The pass over one camera's video: sample, decode, detect, embed, and store by segment."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from itertools import count, islice
from typing import TYPE_CHECKING

import numpy as np

from mmcrmot.index.segments import MAX_BOXES_PER_FRAME, Segment
from mmcrmot.index.store import DamagedIndexError, Index
from mmcrmot.io.video.frames import FrameReader, read_straight
from mmcrmot.ops.lighting import exposure_gain, scaled
from mmcrmot.progress import progress
from mmcrmot.structures import Detections, Frame, Observation, Scene
from mmcrmot.structures.boxes import box_sizes, crop_box
from mmcrmot.structures.straightening import straight_image, straight_rows, straight_scene
from mmcrmot.tracking.base import Scheduler
from mmcrmot.tracking.single_view.camera_motion import CameraMotionEstimator

if TYPE_CHECKING:
    from mmcrmot.models.detectors.base import Detector
    from mmcrmot.models.embedders.base import Embedder


def detect_view(
    index: Index,
    scene: Scene,
    view: int,
    scheduler: Scheduler,
    detector: Detector,
    embedder: Embedder | None,
) -> bool:
    """Make the segments that the index lacks. Returns whether there were any."""
    store, alone = index.segments(view), straight_scene(Scene((scene.views[view],)))
    latest: list[Observation] = []
    changed = False
    with ExitStack() as stack:
        camera = _Camera(stack, scene, view, detector, embedder)
        for number in count():
            if not (steps := scheduler.next_steps(alone, latest)):
                break
            appearance = None
            if (segment := store.read(number)) is None:
                before = latest[-1].step.frames[0] if latest else None
                segment, appearance = camera.detect([step.frames[0] for step in steps], before)
                store.write(number, segment, getattr(detector, "target", None))
                changed = True
            if (embedded := store.with_embeddings(number, segment)) is None:
                if appearance is None:
                    appearance = camera.embed(segment.detections)
                store.write_embeddings(number, segment, appearance)
                embedded, changed = store.with_embeddings(number, segment) or segment, True
            latest = embedded.observations(alone, 0)
    return changed


class _Camera:
    """Opens its video when first needed, and holds it until `stack` is closed."""

    def __init__(
        self,
        stack: ExitStack,
        scene: Scene,
        view: int,
        detector: Detector,
        embedder: Embedder | None,
    ) -> None:
        self.stack, self.scene, self.view = stack, scene, view
        self.detector, self.embedder = detector, embedder
        self._watcher = CameraMotionEstimator()
        self._watched: int | None = None
        self._reached = scene.views[view].first_frame - 1

    @cached_property
    def _reader(self) -> FrameReader:
        return self.stack.enter_context(FrameReader(self.scene.views[self.view]))

    @cached_property
    def _decoder(self) -> ThreadPoolExecutor:
        return self.stack.enter_context(ThreadPoolExecutor(1))

    @cached_property
    def _advance(self) -> Callable[[int], object]:
        label, frames = f"Detecting in view {self.view + 1}", len(self.scene.views[self.view])
        return self.stack.enter_context(progress(label, frames))

    def _batches(self, numbers: Iterable[int], straight: bool) -> Iterator[list[Frame]]:
        """Each batch is decoded while the caller works on the one before."""
        reader, size = self._reader, self.detector.batch_size
        read = read_straight if straight else FrameReader.read
        frames = (Frame(self.view, number, read(reader, number)) for number in numbers)
        upcoming = self._decoder.submit(list, islice(frames, size))
        while batch := upcoming.result():
            upcoming = self._decoder.submit(list, islice(frames, size))
            yield batch
            self._advance(batch[-1].number - self._reached)
            self._reached = batch[-1].number

    def detect(self, numbers: list[int], before: int | None) -> tuple[Segment, np.ndarray]:
        """A segment and its appearance embeddings. Camera motion starts from the frame `before`."""
        self.detector.forget()
        if before is not None and before != self._watched:
            self._watcher = CameraMotionEstimator()
            self._watcher.motion(read_straight(self._reader, before))
        as_stored = self.detector.takes_stored_pixels
        parts, motions, embeddings = [], [], []
        for batch in self._batches(numbers, not as_stored):
            for frame, found in zip(batch, self.detector.detect(batch), strict=True):
                image = frame.image
                if as_stored:
                    image = straight_image(self._reader.view, image)
                    found = straight_rows(self.scene, found)
                order = np.argsort(-found.scores, kind="stable")
                order = order[(box_sizes(found.boxes[order]) > 0).all(1)][:MAX_BOXES_PER_FRAME]
                parts.append(replace(found[order], frames=np.full(len(order), frame.number)))
                motions.append(self._watcher.motion(image, parts[-1].boxes))
                if self.embedder is not None and len(order):
                    embeddings.append(embed_boxes(self.embedder, image, parts[-1].boxes))
        self._watched = numbers[-1]
        segment = Segment(np.array(numbers), np.array(motions), Detections.concat(parts))
        return segment, np.concatenate(embeddings or [np.empty((0, 0), np.float32)])

    def embed(self, found: Detections) -> np.ndarray:
        if self.embedder is None:  # as in `query`, which builds none
            raise DamagedIndexError("an embeddings file of the index")
        embeddings = [
            embed_boxes(self.embedder, frame.image, found.boxes[found.frames == frame.number])
            for batch in self._batches(np.unique(found.frames).tolist(), straight=True)
            for frame in batch
        ]
        return np.concatenate(embeddings)


def embed_boxes(embedder: Embedder, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    gain = exposure_gain(image)
    return embedder.embed([scaled(crop_box(image, box), gain) for box in boxes])
