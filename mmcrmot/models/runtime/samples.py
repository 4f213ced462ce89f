"""Generated inputs to calibrate on, so that results depend on nobody's footage."""

from collections.abc import Sequence

import cv2
import numpy as np

_COUNT = 8
SAMPLE_SENTENCES = (
    "a photo of a person.",
    "a man in a dark blue jacket and grey trousers, carrying a backpack",
    "a woman with long hair wearing a yellow dress",
    "someone who is not wearing a hat",
    "a child riding a bicycle along a street on a sunny day, seen from behind",
    "white shoes",
    "an old green car parked beside two trees",
    "a blurry picture of people in striped shirts holding umbrellas",
)


def sample_pictures(*sizes: Sequence[int]) -> list[np.ndarray]:
    """The same RGB uint8 pictures every time. They take the (width, height) sizes in turn."""
    return [_dead_leaves(seed, *sizes[seed % len(sizes)]) for seed in range(_COUNT)]


def _dead_leaves(seed: int, width: int, height: int) -> np.ndarray:
    """Overlapping shapes with power-law sizes, whose edges and spectrum resemble a photograph's."""
    random = np.random.default_rng(seed)
    canvas = np.full((2 * height, 2 * width, 3), 128, np.uint8)
    saturation, count = random.uniform(0.1, 0.7), random.choice([150, 600, 2500])
    for size in np.sort(0.03 * width * random.uniform(0.002, 1, count) ** -0.5)[::-1]:
        colour = random.uniform(0, 255) + saturation * random.normal(0, 90, 3)
        colour = np.clip(colour, 0, 255).tolist()
        shape = (
            (random.uniform(0, 2, 2) * (width, height)).tolist(),
            (size * np.exp(random.normal(0, 0.7, 2))).tolist(),
            float(random.choice([0, random.uniform(0, 180)])),
        )
        if random.random() < 0.5:
            cv2.ellipse(canvas, shape, colour, -1)
        else:
            cv2.fillConvexPoly(canvas, cv2.boxPoints(shape).astype(np.int32), colour)
    blurred = cv2.GaussianBlur(canvas, (0, 0), float(np.exp(random.uniform(-0.7, 1.8))))
    picture = cv2.resize(blurred, (width, height), interpolation=cv2.INTER_AREA)
    noise = random.normal(0, random.uniform(0, 4), picture.shape)
    return np.clip(picture + noise, 0, 255).astype(np.uint8)
