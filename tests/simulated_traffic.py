"""Cars on a straight road, some parked beside it, for `simulated_scene.film`."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from simulated_scene import Camera, Crowd

LENGTH, BREADTH = 4.4, 1.8


class Traffic(Crowd):
    """Each lane has its own speed, in metres a second, and a car every three seconds or so."""

    def __init__(self, moving, parked, seed, speed):
        super().__init__(moving + parked, seed)
        random = np.random.default_rng(seed)
        ways = np.resize([1, -1], moving)
        passes = 1 + 1.6 * np.arange(moving) + random.uniform(0, 1.5, moving)
        self.speeds = np.r_[speed * ways * np.where(ways > 0, 1, 0.8), np.zeros(parked)]
        self.homes = np.r_[
            -self.speeds[:moving] * passes - 1.8j * ways,
            6.0 * (np.arange(parked) - (parked - 1) / 2) + 4.5j,
        ]
        self.heights = random.normal(1.55, 0.15, moving + parked)

    def places(self, time):
        return self.homes + self.speeds * time


@dataclass(frozen=True)
class RoadCamera(Camera):
    distance: float = 25.0
    height: float = 7.0

    def project(self, places, heights):
        """The box around each car's eight corners; off the picture if the car is far or behind."""
        corners = [x * LENGTH / 2 + 1j * y * BREADTH / 2 for x, y in product((-1, 1), repeat=2)]
        posts = np.array([Camera.project(self, places + corner, heights) for corner in corners])
        across = posts[..., ::2].mean(-1)
        boxes = np.c_[across.min(0), posts[..., 1].min(0), across.max(0), posts[..., 3].max(0)]
        ahead = (places * np.exp(-1j * self.bearing)).imag + self.distance
        return np.where(((ahead > 6) & (ahead < 60))[:, None], boxes, -1)
