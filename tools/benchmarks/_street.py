"""People who cross one view one at a time, each looking as one real camera saw them."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
from _videos import write_video

from mmcrmot.apis import CRMOTInferencer
from mmcrmot.io.formats.mot import write_tracks
from mmcrmot.structures import Detections, Observation, Scene, Step, Tracks, View
from mmcrmot.tracking.scene_associator import SceneAssociator
from mmcrmot.tracking.windows import associate_in_windows

_WIDTH, _HEIGHT = 320, 192
_BOX = np.array([0, 32, 64, 160])
_SECONDS_IN_VIEW = 3


class Street:
    """
    Args:
        passes: (P, 2) the crops that each pass shows in its first and its second half.
        period: seconds from one pass to the next.
        rate: frames a second.
    """

    def __init__(self, passes: np.ndarray, period: float, rate: int) -> None:
        self.rate, self.period = rate, round(period * rate)
        self.length, count = len(passes) * self.period, _SECONDS_IN_VIEW * rate
        numbers, steps = np.divmod(np.arange(len(passes) * count), count)
        lefts = steps * (_WIDTH - _BOX[2]) // (count - 1)
        boxes = _BOX + lefts[:, None] * (1, 0, 1, 0)
        self.truth = Tracks.build(0, numbers * self.period + steps + 1, numbers + 1, boxes)
        self.crops = passes[numbers, 2 * steps // count]

    def _rows(self) -> Iterator[tuple[int, slice]]:
        bounds = self.truth.frames.searchsorted(np.arange(self.length + 1) + 1).tolist()
        return enumerate(map(slice, bounds[:-1], bounds[1:], strict=True), 1)

    def _ids(self, tracks: Tracks) -> np.ndarray:
        """The id that each pass has halfway, or 0."""
        by_frame = np.zeros(self.length + 1, np.int64)
        by_frame[tracks.frames] = tracks.ids
        return by_frame[1 + _SECONDS_IN_VIEW * self.rate // 2 :: self.period]

    def filmed(self, crops: list[np.ndarray], folder: Path) -> np.ndarray:
        """Each pass's id from the default config, given a video of pasted crops and their boxes."""

        def images() -> Iterator[np.ndarray]:
            for _, rows in self._rows():
                image = np.full((_HEIGHT, _WIDTH, 3), 128, np.uint8)
                image[:8] = 235  # or else the exposure would be raised
                for crop, box in zip(self.crops[rows], self.truth.boxes[rows], strict=True):
                    left, top, right, bottom = box.astype(int)
                    image[top:bottom, left:right] = cv2.resize(crops[crop], (64, 128))
                yield image

        video = write_video(images(), Fraction(self.rate), folder / "street.mp4", 18)
        write_tracks(folder / "boxes.txt", self.truth)
        detector = {"_delete_": True, "type": "FileDetector", "files": [str(folder / "boxes.txt")]}
        inferencer = CRMOTInferencer(cfg_options={"model.detector": detector})
        return self._ids(inferencer([video], []).tracks)

    def simulated(self, features: dict[str, np.ndarray]) -> np.ndarray:
        """Each pass's id from the default associator, given the features of every crop."""
        times = np.arange(self.length) / self.rate
        scene = Scene((View(Path("street"), _WIDTH, _HEIGHT, Fraction(self.rate), times),))

        def observations() -> Iterator[Observation]:
            for frame, rows in self._rows():
                found = Detections.build(
                    0,
                    frame,
                    self.truth.boxes[rows],
                    uids=np.arange(rows.start, rows.stop),
                    embeddings={"appearance": features["histograms"][self.crops[rows]]},
                )
                yield Observation(Step(0, times[frame - 1], {0: frame}), found)

        def of_both_ends(tracks: Tracks) -> dict[str, np.ndarray]:
            tracks = tracks[tracks.detected]
            _, firsts, counts = np.unique(tracks.ids, return_index=True, return_counts=True)
            rows = tracks[np.append(firsts, firsts + counts - 1)]
            own = {name: column[self.crops[rows.sources]] for name, column in features.items()}
            return own | {"ids": rows.ids, "views": rows.views}

        associator = SceneAssociator().with_features(of_both_ends)
        return self._ids(Tracks.concat(associate_in_windows(associator, scene, observations())))
