"""The pass over each camera's video: sample, decode, detect, embed, and store by segment.

Views run side by side in workers. Within a view, one batch is decoded while the one before is
detected in, and the one before that is embedded.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import batched, count
from typing import TYPE_CHECKING, Any

import numpy as np

from mmcrmot.index.segments import MAX_BOXES_PER_FRAME, Segment, SegmentStore
from mmcrmot.index.store import DamagedIndexError, Index
from mmcrmot.io.video.frames import FrameReader, read_straight
from mmcrmot.ops.lighting import exposure_gain, scaled
from mmcrmot.progress import progress
from mmcrmot.structures import Detections, Frame, Observation, Scene
from mmcrmot.structures.boxes import box_sizes, crop_box
from mmcrmot.structures.straightening import straight_image, straight_rows, straight_scene
from mmcrmot.tracking.base import Scheduler
from mmcrmot.tracking.single_view.camera_motion import CameraMotionEstimator
from mmcrmot.workers import (
    DeviceThreadProxy,
    check_stopped,
    for_worker,
    is_built_in,
    on_device_thread,
    prefetched,
    run_in_workers,
)

if TYPE_CHECKING:
    from mmcrmot.models.detectors.base import Detector
    from mmcrmot.models.embedders.base import Embedder


def detect_views(
    index: Index,
    scene: Scene,
    scheduler: Scheduler,
    detector: Detector,
    embedder: Embedder | None,
    workers: int | None = None,
    gpu: int | None = None,
) -> bool:
    """Make the segments that the index lacks. Returns whether there were any.

    Args:
        workers: views at once.
        gpu: the number of a CUDA device that may decode.
    """
    detectors = [for_worker(detector) for _ in scene.views]
    # Either may remember a view's earlier frames, so views cannot take turns at a shared one.
    if isinstance(detectors[0], DeviceThreadProxy) or not is_built_in(scheduler):
        workers = 1
    with ExitStack() as stack:

        @cache  # a run that has nothing to detect shows no bar
        def bar() -> Callable[[int], object]:
            return stack.enter_context(progress("Detecting", sum(map(len, scene.views))))

        def complete(view: int, store: SegmentStore) -> bool:
            own: Any = copy(scheduler) if is_built_in(scheduler) else DeviceThreadProxy(scheduler)
            stages = detectors[view], embedder and for_worker(embedder)
            with closing(_Camera(scene, view, *stages, gpu, lambda n: bar()(n))) as camera:
                return _complete_view(store, own, camera)

        jobs = [partial(complete, view, index.segments(view)) for view in range(len(scene.views))]
        return any(run_in_workers(jobs, workers))


def _complete_view(store: SegmentStore, scheduler: Scheduler, camera: _Camera) -> bool:
    alone = straight_scene(Scene((camera.scene.views[camera.view],)))
    latest: list[Observation] = []
    changed = False
    for number in count():
        check_stopped()
        if not (steps := scheduler.next_steps(alone, latest)):
            break
        appearance = None
        if (segment := store.read(number)) is None:
            before = latest[-1].step.frames[0] if latest else None
            segment, appearance = camera.detect([step.frames[0] for step in steps], before)
            store.write(number, segment, getattr(camera.detector, "target", None))
            changed = True
        if (embedded := store.with_embeddings(number, segment)) is None:
            if appearance is None:
                appearance = camera.embed(segment.detections)
            store.write_embeddings(number, segment, appearance)
            embedded, changed = store.with_embeddings(number, segment) or segment, True
        latest = embedded.observations(alone, 0)
    return changed


class _Camera:
    """Opens its video when first needed. `advance` is told of the frames that it passes."""

    def __init__(
        self,
        scene: Scene,
        view: int,
        detector: Detector,
        embedder: Embedder | None,
        gpu: int | None,
        advance: Callable[[int], object],
    ) -> None:
        self.scene, self.view, self.gpu = scene, view, gpu
        self.detector, self.embedder, self.advance = detector, embedder, advance
        self._stack = ExitStack()
        self._watcher = CameraMotionEstimator()
        self._watched: int | None = None
        self._reached = scene.views[view].first_frame - 1

    def close(self) -> None:
        self._stack.close()

    @cached_property
    def _reader(self) -> FrameReader:
        return self._stack.enter_context(FrameReader(self.scene.views[self.view], self.gpu))

    def _batches(self, numbers: list[int], straight: bool) -> Iterator[tuple[Frame, ...]]:
        read = read_straight if straight else FrameReader.read

        def frame(number: int) -> Frame:
            check_stopped()
            return Frame(self.view, number, read(self._reader, number))

        self._reader.plan(numbers)
        return batched(map(frame, numbers), self.detector.batch_size, strict=False)

    def _passed(self, number: int) -> None:
        on_device_thread(self.advance, number - self._reached)
        self._reached = number

    def detect(self, numbers: list[int], before: int | None) -> tuple[Segment, np.ndarray]:
        """A segment and its appearance embeddings. Camera motion starts from the frame `before`."""
        self.detector.forget()
        if before is not None and before != self._watched:
            self._watcher = CameraMotionEstimator()
            self._watcher.motion(read_straight(self._reader, before))
        as_stored = self.detector.takes_stored_pixels
        parts, motions, embeddings = [], [], []
        with (
            closing(prefetched(self._batches(numbers, not as_stored))) as batches,
            closing(prefetched((b, self.detector.detect(list(b))) for b in batches)) as results,
        ):
            for batch, detections in results:
                for frame, found in zip(batch, detections, strict=True):
                    image = frame.image
                    if as_stored:
                        image = straight_image(self._reader.view, image)
                        found = straight_rows(self.scene, found)
                    parts.append(kept := _ranked(found, frame.number))
                    motions.append(self._watcher.motion(image, kept.boxes))
                    if self.embedder is not None and len(kept):
                        embeddings.append(embed_boxes(self.embedder, image, kept.boxes))
                self._passed(batch[-1].number)
        self._watched = numbers[-1]
        segment = Segment(np.array(numbers), np.array(motions), Detections.concat(parts))
        return segment, np.concatenate(embeddings or [np.empty((0, 0), np.float32)])

    def embed(self, found: Detections) -> np.ndarray:
        if self.embedder is None:  # as in `query`, which builds none
            raise DamagedIndexError("an embeddings file of the index")
        embeddings, numbers = [], np.unique(found.frames).tolist()
        with closing(prefetched(self._batches(numbers, straight=True))) as batches:
            for batch in batches:
                for frame in batch:
                    boxes = found.boxes[found.frames == frame.number]
                    embeddings.append(embed_boxes(self.embedder, frame.image, boxes))
                self._passed(batch[-1].number)
        return np.concatenate(embeddings)


def _ranked(found: Detections, frame: int) -> Detections:
    """One frame's boxes that have an area, best first."""
    order = np.argsort(-found.scores, kind="stable")
    order = order[(box_sizes(found.boxes[order]) > 0).all(1)][:MAX_BOXES_PER_FRAME]
    return replace(found[order], frames=np.full(len(order), frame))


def embed_boxes(embedder: Embedder, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    gain = exposure_gain(image)
    return embedder.embed([scaled(crop_box(image, box), gain) for box in boxes])
