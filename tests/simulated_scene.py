"""People who walk on flat ground, as imperfect detectors behind pinhole cameras would see them."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from mmcrmot.structures import Detections, Observation, Scene, Step, Tracks, View
from mmcrmot.structures.boxes import elementwise_iou

WIDTH, HEIGHT, FOCAL = 1280, 720, 1000
SIZE = 128  # of a scorer's features, so that strangers' similarities have the real spread


@dataclass(frozen=True)
class Camera:
    """Looks at the middle of the ground from `bearing` radians. `pan` is a swing, in pixels.

    A `grey` camera's appearance embeddings tell its people apart, but match no other camera's.
    A camera with a `pause` records nothing for so many seconds, halfway.
    """

    bearing: float = 0.0
    distance: float = 16.0
    height: float = 5.0
    rate: int = 5
    seconds: float = 20.0
    late: float = 0.0
    pan: float = 0.0
    cast: float = 0.2
    grey: bool = False
    pause: float = 0.0

    def shift(self, time):
        return self.pan * np.sin(1.5 * time)

    def project(self, places, heights):
        around = places * np.exp(-1j * self.bearing)
        right, ahead = around.real, around.imag + self.distance
        tilt = np.arctan2(self.height - 1, self.distance)
        points = []
        for drop in (self.height, self.height - heights):
            depth = ahead * np.cos(tilt) + drop * np.sin(tilt)
            down = drop * np.cos(tilt) - ahead * np.sin(tilt)
            points.append((WIDTH / 2 + FOCAL * right / depth, HEIGHT / 2 + FOCAL * down / depth))
        (x, bottom), (_, top) = points
        return np.column_stack([x - (bottom - top) / 5, top, x + (bottom - top) / 5, bottom])


class Crowd:
    """Each person wanders on a smooth path of their own, within about `reach` metres.

    With a `wardrobe` of so many tops and as many trousers, strangers often share one and sometimes
    both, and then differ only in details, as real passers-by do.
    """

    def __init__(self, people, seed, reach=4.0, pace=1.0, uniforms=False, wardrobe=None):
        random = np.random.default_rng(seed)
        self.homes = random.uniform(-reach, reach, (people, 2)) @ (1, 1j)
        self.swings = random.uniform(1, 2, (people, 2)) * np.exp(6.3j * random.random((people, 2)))
        self.turns = (
            pace * random.uniform(0.2, 0.6, (people, 2)) * random.choice([-1, 1], (people, 2))
        )
        self.heights = random.normal(1.7, 0.07, people)
        self.clothes = 1 + random.normal(size=(people, 32)) * (not uniforms)
        if wardrobe:
            garments = random.normal(size=(wardrobe, 2, 16))
            outfits = garments[random.integers(wardrobe, size=(people, 2)), [0, 1]]
            self.clothes = 1 + outfits.reshape(people, 32) + 0.4 * (self.clothes - 1)
        self.features = random.normal(size=(people, SIZE)) * (not uniforms)  # a scorer's

    def places(self, time):
        return self.homes + (self.swings * np.exp(1j * self.turns * time)).sum(1)


def film(shots, seed=0, hidden=lambda view, person, time: False):
    """The scene, its observations and its true tracks, from a (crowd, camera) for each view."""
    random = np.random.default_rng(seed)
    views, observations, truth, count = [], [], [], 0
    for view, (crowd, camera) in enumerate(shots):
        times = np.arange(max(round(camera.seconds * camera.rate), 1)) / camera.rate
        times[len(times) // 2 :] += camera.pause
        views.append(View(Path("simulated"), WIDTH, HEIGHT, Fraction(camera.rate), times))
        cast = random.normal(0, camera.cast, 32)
        for frame, time in enumerate(times, 1):
            boxes = camera.project(crowd.places(time + camera.late), crowd.heights)
            boxes[:, ::2] += camera.shift(time)
            inside = ((boxes > 0) & (boxes < (WIDTH, HEIGHT) * 2)).all(1)
            who = np.array([p for p in np.flatnonzero(inside) if not hidden(view, p, time)], int)
            truth.append(Tracks.build(view, frame, who + 1, boxes[who]))
            who = who[(random.random(len(who)) > 0.05) | (frame == 1)]
            sizes = boxes[who, 3:] - boxes[who, 1:2]
            clothes = crowd.clothes[who, :: -1 if camera.grey else 1]
            looks = clothes + cast + random.normal(0, 0.4, (len(who), 32))
            found = Detections.build(
                view,
                frame,
                boxes[who] + sizes * random.normal(0, 0.02, (len(who), 4)),
                uids=count + np.arange(len(who)),
                embeddings={"appearance": looks / np.linalg.norm(looks, axis=1, keepdims=True)},
            )
            count += len(who)
            moved = camera.shift(max(time - 1 / camera.rate, 0)) - camera.shift(time)
            step = Step(0, time, {view: frame})
            observations.append(Observation(step, found, {view: np.array([1, moved, 0])}))
    observations.sort(key=lambda observation: observation.step.time)
    return Scene(tuple(views)), observations, Tracks.concat(truth)


def crop_features(shots, truth, rows):
    """A scorer's features of one crop of each id in each view. Camera bias outweighs the person."""
    random, features = np.random.default_rng(0), []
    biases = random.normal(0, 3, (len(shots), SIZE))
    rows = rows[rows.detected]
    (ids, views), firsts = np.unique([rows.ids, rows.views], axis=1, return_index=True)
    for view, frame, box in zip(
        *(c[firsts] for c in (rows.views, rows.frames, rows.boxes)), strict=True
    ):
        there = truth[(truth.views == view) & (truth.frames == frame)]
        person = there.ids[elementwise_iou(there.boxes, box[None]).argmax()] - 1
        own = shots[view][0].features[person]
        features.append(own + biases[view] + random.normal(0, 0.5, SIZE))
    return {"ids": ids, "views": views, "stripes": np.array(features) * (0.2 / SIZE) ** 0.5}
