from pathlib import Path

import numpy as np

from mmcrmot.annotation.proposals import propose
from mmcrmot.annotation.workspace import Workspace


def proposed(scores):
    def judge(sentences):
        return np.transpose([scores.get(sentence, (0.0, 0.0)) for sentence in sentences])

    return propose(Workspace(Path(__file__).parent / "example_format_1").scheme, judge, 2, 0.5)


def test_small_things_are_proposed_only_if_their_denial_fails():
    scores = {
        "A person wearing a red coat.": (0.9, 0.4),
        "A person wearing a pink coat.": (0.7, 0.3),
        "A person carrying a box.": (0.8, 0.8),
        "A person not carrying a box.": (0.1, 0.9),
        "A person carrying a blue box.": (0.7, 0.7),
    }
    sure = {"coat": ("red",), "held_item": ("box",), "held_item_colour": ("blue",)}
    assert proposed(scores) == [sure, {}]


def test_any_legwear_gives_the_trousers_colour():
    scores = {
        "A person wearing black trousers.": (0.6, 0.0),
        "A person wearing blue jeans.": (0.9, 0.0),
        "A person wearing a red skirt.": (0.0, 0.8),
    }
    assert proposed(scores) == [{"trousers": ("blue",)}, {"trousers": ("red",)}]
