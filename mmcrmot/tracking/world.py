"""What association assumes about the world. Lengths are in body heights, times in seconds."""

from dataclasses import dataclass

#: Association's resolution in time. Frames that are closer share their errors, and say little more.
TIME_STEP = 0.2


@dataclass(frozen=True)
class Motion:
    """How people move."""

    #: The standard deviation of velocity across and up the picture, in body heights a second.
    speed: tuple[float, float] = (0.7, 0.35)
    #: Seconds after which process noise has changed a velocity by as much as `speed`.
    persistence: float = 12.0
    #: Seconds for which a path is about straight.
    straight: float = 0.8
    #: Unrelated tracklets that start, per square body height of the picture.
    birth_density: float = 0.25


@dataclass(frozen=True)
class Noise:
    """How far measurements are off. Each is the scale of a Student's t distribution."""

    degrees_of_freedom: float = 4.0
    #: Of a whole box's centre and size, in body heights; so also the relative error of its depth.
    box: float = 0.04
    #: The relative error of the depth of a box that the frame truncates.
    truncated_depth: float = 0.25
    #: Of a position on the ground, across the line of sight, in body heights.
    ground: float = 0.1
    #: How much people differ in height, as a share of it.
    stature: float = 0.07


@dataclass(frozen=True)
class Lifetimes:
    """How long things last, in seconds."""

    #: A detector's flicker.
    flicker: float = 0.5
    #: The absence at the picture's edge after which a person has left.
    away: float = 1.0
    #: The time between sampled frames past which a person may be seen only once.
    time_lapse: float = 1.5


@dataclass(frozen=True)
class Cameras:
    """How far a camera differs from the one that its ground plane assumes: standard deviations."""

    #: Of how fast a box's height grows with its foot's row. It is 1 for a camera at head height.
    slope: float = 0.5
    #: Of the logarithm of the plane's scale.
    scale: float = 0.09
    #: Of the logarithm of the plane's depth, since the focal length is a guess.
    depth: float = 0.3
    #: Of a moving camera's velocity, in body heights a second.
    speed: float = 0.3
    #: Of a moving camera's turning, in radians a second.
    turn: float = 0.08


MOTION, NOISE, LIFETIMES, CAMERAS = Motion(), Noise(), Lifetimes(), Cameras()
#: In their own lengths: town traffic covers about two a second.
VEHICLE_MOTION = Motion(speed=(2.0, 0.7))
