"""The interface of the losses that train Re-ID heads."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mmengine.structures import BaseDataElement, InstanceData
from torch import Tensor, nn

from mmcrmot.models.scorers.base import Scorer

if TYPE_CHECKING:
    from mmcrmot.datasets.frames import SceneFrames
    from mmcrmot.models.detectors.centernet import CenterNetDetector


@dataclass(frozen=True, eq=False)
class LossSetup:
    """What a loss may need to know when it is built.

    Attributes:
        channels: the length of its head's output.
        dataset: the training set, which gives the class counts.
        detector, scorer: the model's stages.
    """

    channels: int
    dataset: SceneFrames
    detector: CenterNetDetector
    scorer: Scorer


class HeadLoss(nn.Module, ABC):
    """Built from its config and a `LossSetup`. Its parameters train along with the model's."""

    def __init__(self, setup: LossSetup) -> None:
        super().__init__()
        self.setup = setup

    def prepare_batch(self, samples: Sequence[BaseDataElement], people: InstanceData) -> None:
        """Called before `forward`, in every process, so the processes may exchange data here."""

    @abstractmethod
    def forward(self, outputs: Tensor, people: InstanceData) -> Tensor:
        """A scalar, which must be finite and depend on `outputs` even if the batch shows nobody.

        Args:
            outputs: (N, channels) raw outputs of the head at the labelled people of a batch.
            people: their fields from `PackCenterTargets`, and `images`, each one's position in
                the batch. `rows` indexes the dataset's `boxes` and the columns of its `people`.
        """
