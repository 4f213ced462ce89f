"""Following one view, frame by frame, for any number of sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from torch import Tensor

from mmcrmot.models.rmot.life_cycle import LifeCycle
from mmcrmot.models.rmot.queries import NO_ID, FrameOutput
from mmcrmot.structures import Frame, Tracks
from mmcrmot.structures.boxes import box_areas
from mmcrmot.structures.table import Table

if TYPE_CHECKING:
    from mmcrmot.models.rmot.network import RMOTNetwork
    from mmcrmot.models.rmot.text import Sentences


@dataclass(frozen=True, eq=False)
class ReferredTracks(Table):
    """Every object that one sentence's run reports, described or not.

    Attributes:
        tracks: their rows.
        refer: (N,) the probability that the sentence means the row.
    """

    tracks: Tracks
    refer: np.ndarray


class OnlineTracker:
    """Holds each sentence's track queries in one view. The sentences never affect each other."""

    def __init__(
        self, network: RMOTNetwork, life_cycle: LifeCycle, batches: Sequence[Sentences]
    ) -> None:
        self.network = network
        self.life_cycle = life_cycle
        self.batches = batches
        count = sum(len(batch.words) for batch in batches)
        self.tracks = [network.no_tracks()] * count
        self.started = [0] * count

    def update(self, frame: Frame, image: Tensor) -> list[ReferredTracks]:
        """Each sentence's rows, best first, with ids from 1. `image` is the network's input."""
        maps = self.network.features(image)
        referred: list[ReferredTracks] = []
        for batch in self.batches:
            first = len(referred)
            memory = self.network.encoder(maps, batch)
            outputs = self.network.decode(memory, self.tracks[first : first + len(batch.words)])
            for sentence, output in enumerate(outputs, first):
                referred.append(self._advance(sentence, output, frame))
        return referred

    def _advance(self, sentence: int, output: FrameOutput, frame: Frame) -> ReferredTracks:
        rules = self.life_cycle
        queries, self.started[sentence] = rules.step(
            output.queries, output.final.scores, self.started[sentence]
        )
        alive = queries.ids != NO_ID
        queries, prediction = queries[alive], output.final[alive]
        self.tracks[sentence] = self.network.interaction(queries, prediction)

        height, width = frame.image.shape[:2]
        boxes = prediction.corners.cpu().numpy() * np.array([width, height] * 2)
        scores = prediction.scores.cpu().numpy()
        tracks = Tracks.build(
            frame.view, frame.number, queries.ids.cpu().numpy() + 1, boxes, scores
        )
        shown = np.flatnonzero((scores > rules.report_above) & (box_areas(boxes) > rules.min_area))
        shown = shown[np.argsort(-scores[shown], kind="stable")]
        return ReferredTracks(tracks, prediction.refer_logits.sigmoid().cpu().numpy())[shown]
