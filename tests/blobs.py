"""Back ends under which a transformers detector finds patches of colour."""

import cv2
import numpy as np
import toy

from mmcrmot.models.runtime.torch_backend import TorchBackend
from mmcrmot.registry import MODELS
from mmcrmot.structures.boxes import elementwise_iou

INPUTS = []


@MODELS.register_module()
class BlobBackend(TorchBackend):
    """Answers as DETR would if people were patches of strong colour, and notes each input.

    Args:
        least_height: shorter patches are missed, as tiny people are.
        needs_head: a patch is surely a person only if its top is lighter than its bottom.
    """

    def __init__(self, least_height=0, needs_head=False):
        super().__init__()
        self.least_height, self.needs_head = least_height, needs_head

    def load(self, network, device):
        def forward(images):
            answers = zip(*map(self.answer, images), strict=True)
            return [np.concatenate(output) for output in answers]

        return forward

    def answer(self, image):
        INPUTS.append(image.size // 3)
        channels = cv2.split(image)
        coloured = (np.maximum.reduce(channels) - np.minimum.reduce(channels) > 90).astype(np.uint8)
        patches = cv2.connectedComponentsWithStats(coloured)[2][1:]
        left, top, width, height, _ = patches[patches[:, 3] >= self.least_height].T
        boxes = np.c_[left + width / 2, top + height / 2, width, height]
        logits = np.tile([0.0, 9.0, 0.0], (1, len(boxes), 1))
        if self.needs_head:
            head, feet = (image[top + height * n // 8, left + width // 2].sum(1) for n in (1, 7))
            logits[0, head < feet + 30, 1] = 2
        return [logits, boxes[None] / (image.shape[1::-1] * 2)]


def check_finds(detector, frame, people):
    """Paint these boxes into the frame, and check that each is found once, and nothing else."""
    for left, top, right, bottom in people:
        frame.image[top:bottom, left:right] = toy.COLOURS["red"]
    (found,) = detector.detect([frame])
    assert len(found) == len(people)
    for person in people:
        assert elementwise_iou(found.boxes, np.array(person)).max() > 0.85
