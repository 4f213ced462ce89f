"""Training clips of the end-to-end trackers. Like `data_sample`, this needs torch."""

from fractions import Fraction

from mmengine.structures import BaseDataElement, InstanceData


class ClipSample(BaseDataElement):
    """The labels of a few consecutive frames of one view, for one sentence.

    Attributes:
        text: the sentence.
        gt_instances: every object in every frame. `frame_ids` count from 0 within the clip;
            `bboxes` are centre x, centre y, width and height in fractions of the image;
            `instances_id` are not negative; `referred` says whether the sentence means the row,
            and `judged`, if present, whether that is known.
    """

    text: str
    gt_instances: InstanceData


def scaled_size(width: int, height: int, short_side: int, long_side: int) -> tuple[int, int]:
    """The width and height, rounded down, at which one side first reaches its limit."""
    scale = min(Fraction(short_side, min(width, height)), Fraction(long_side, max(width, height)))
    return max(int(width * scale), 1), max(int(height * scale), 1)
