"""Following one view, frame by frame, for any number of sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import torch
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
        self.started = [network.no_tracks().ids.new_zeros(())] * count

    def update(self, frame: Frame, image: Tensor) -> list[ReferredTracks]:
        """Each sentence's rows, best first, with ids from 1. `image` is the network's input."""
        maps = self.network.features(image)
        referred: list[ReferredTracks] = []
        for batch in self.batches:
            first = len(referred)
            memory = self.network.encoder(maps, batch)
            outputs = self.network.decode(memory, self.tracks[first : first + len(batch.words)])
            outputs = [self._judged(at, output) for at, output in enumerate(outputs, first)]
            # The batch leaves the device whole, since each transfer waits for it.
            tables = torch.cat([_table(output) for output in outputs]).cpu()
            parts = tables.split([len(output.queries) for output in outputs])
            for sentence, (output, table) in enumerate(zip(outputs, parts, strict=True), first):
                alive = table[table[:, 0] != NO_ID].numpy()
                self._carry_on(sentence, output, len(alive))
                referred.append(self._reported(alive, frame))
        return referred

    def _judged(self, sentence: int, output: FrameOutput) -> FrameOutput:
        queries, self.started[sentence] = self.life_cycle.step(
            output.queries, output.final.scores, self.started[sentence]
        )
        return replace(output, queries=queries)

    def _carry_on(self, sentence: int, output: FrameOutput, count: int) -> None:
        # Indexing by a mask would wait for the device to count its rows, for every column.
        alive = (output.queries.ids == NO_ID).byte().argsort(stable=True)[:count]
        self.tracks[sentence] = self.network.interaction(output.queries[alive], output.final[alive])

    def _reported(self, table: np.ndarray, frame: Frame) -> ReferredTracks:
        rules, (height, width) = self.life_cycle, frame.image.shape[:2]
        scores, refer = table[:, 1:3].T.astype(np.float32)
        boxes = table[:, 3:] * np.array([width, height] * 2)
        tracks = Tracks.build(frame.view, frame.number, table[:, 0] + 1, boxes, scores)
        shown = np.flatnonzero((scores > rules.report_above) & (box_areas(boxes) > rules.min_area))
        shown = shown[np.argsort(-scores[shown], kind="stable")]
        return ReferredTracks(tracks, refer)[shown]


def _table(output: FrameOutput) -> Tensor:
    """(N, 7) each query's id, score, referring probability and corners."""
    final = output.final
    columns = output.queries.ids, final.scores, final.refer_logits.sigmoid(), final.corners
    return torch.column_stack([column.float() for column in columns])
