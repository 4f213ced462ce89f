from pathlib import Path

import numpy as np

from mmcrmot.annotation.proposals import propose
from mmcrmot.annotation.workspace import Workspace


def test_small_things_are_proposed_only_if_their_denial_fails():
    scores = {
        "A person wearing a red coat.": (0.9, 0.4),
        "A person wearing a pink coat.": (0.7, 0.3),
        "A person carrying a box.": (0.8, 0.8),
        "A person not carrying a box.": (0.1, 0.9),
        "A person carrying a blue box.": (0.7, 0.7),
    }

    def judge(sentences):
        return np.transpose([scores.get(sentence, (0.0, 0.0)) for sentence in sentences])

    scheme = Workspace(Path(__file__).parent / "example_format_1").scheme
    sure = {"coat": ("red",), "held_item": ("box",), "held_item_colour": ("blue",)}
    assert propose(scheme, judge, 2, 0.5) == [sure, {}]
