"""A frozen encoder's features of the training set, each computed once, by one process."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np
import torch
from mmengine.dist import all_gather_object
from torch import Tensor

from mmcrmot.errors import InputError
from mmcrmot.models.losses.base import LossSetup
from mmcrmot.structures.boxes import box_centres
from mmcrmot.structures.letterbox import centres_on_map
from mmcrmot.structures.tracks import group_rows


@runtime_checkable
class FusingScorer(Protocol):
    """A scorer that adds the detector's embedding to a frozen image feature."""

    def crop(self, image: np.ndarray, box: np.ndarray) -> np.ndarray: ...

    def image_features(self, crops: Any) -> Tensor: ...

    def text_features(self, texts: Any) -> Tensor: ...

    def fuse(self, image_features: Tensor, embeddings: Tensor) -> Tensor: ...


class CropFeatures:
    """The image features of labelled boxes, cut from the frames as they are before augmentation.

    Args:
        crops_per_identity: how many crops stand for a person in one view, evenly spread in time.
            Each box borrows the feature of the nearest. With None, every box has its own.
    """

    def __init__(self, setup: LossSetup, crops_per_identity: int | None) -> None:
        if not isinstance(setup.scorer, FusingScorer):
            raise InputError(
                f"a referring loss needs a scorer that fuses embeddings, such as APTMScorer, not "
                f"{type(setup.scorer).__name__}"
            )
        self.scorer, self.dataset, self.detector = setup.scorer, setup.dataset, setup.detector
        self._stand_ins = np.arange(len(self.dataset.boxes))
        if crops_per_identity is not None:
            for _, rows in group_rows(self.dataset.people.view_identities):
                for span in np.array_split(rows, min(crops_per_identity, len(rows))):
                    self._stand_ins[span] = span[len(span) // 2]
        self._known: dict[int, np.ndarray] = {}
        frames = self.dataset.box_frames[self._stand_ins]
        self.dataset.wanted_originals[frames] = True
        self._unknown_frames = set(frames.tolist())

    def complete(self, rows: np.ndarray, originals: Mapping[int, np.ndarray]) -> None:
        """Encode what these rows lack, and share it. All processes must call this together.

        Args:
            originals: frames that the loader has decoded, by their number in the dataset.
        """
        if not self._unknown_frames:
            return
        frames = {*originals, *self.dataset.box_frames[self._stand_ins[rows]].tolist()}
        own = {n: self._encode(n, originals.get(n)) for n in frames & self._unknown_frames}
        for encoded in all_gather_object(own):
            for frame, features in encoded.items():
                self._known |= features
                self._unknown_frames.discard(frame)
                self.dataset.wanted_originals[frame] = False

    def __getitem__(self, rows: np.ndarray) -> Tensor:
        """(N, D) on the CPU, for at least one of the dataset's rows, after `complete`."""
        return torch.tensor(np.stack([self._known[row] for row in self._stand_ins[rows].tolist()]))

    def _encode(self, frame: int, image: np.ndarray | None) -> dict[int, np.ndarray]:
        # Always the whole frame at once, so that rounding does not depend on the order of requests.
        rows = self.dataset.rows_of(frame)
        rows = rows[self._stand_ins[rows] == rows]
        image = self.dataset.read_image(frame) if image is None else image
        boxes = self._recentred(self.dataset.boxes[rows], image)
        features = self.scorer.image_features([self.scorer.crop(image, box) for box in boxes])
        return dict(zip(rows.tolist(), features.float().cpu().numpy(), strict=True))

    def _recentred(self, boxes: np.ndarray, image: np.ndarray) -> np.ndarray:
        """As in the release, a box whose centre is off the heatmap moves until it is on."""
        letterbox, stride = self.detector.letterbox(image), self.detector.stride
        in_cells = letterbox.to_input(boxes) / stride
        width, height = (side // stride for side in letterbox.input_size)
        shifts = centres_on_map(in_cells, width, height) - box_centres(in_cells)
        return letterbox.to_frame((in_cells + np.tile(shifts, 2)) * stride)
