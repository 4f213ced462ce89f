import numpy as np
import pytest

from mmcrmot.language.english import COLOUR_NAMES
from mmcrmot.models.encoders.part_encoder import PARTS
from mmcrmot.models.scorers.attribute.colour_names import colour_shares
from mmcrmot.ops.lighting import neutral_gains, scaled


def street(seed):
    """Patches of all brightnesses, and of mild colours."""
    random = np.random.default_rng(seed)
    patches = random.uniform(20, 225, (30, 40, 1)) + random.normal(0, 8, (30, 40, 3))
    return np.clip(patches, 0, 255).astype(np.uint8).repeat(8, 0).repeat(8, 1)


@pytest.mark.parametrize("seed", range(5))
def test_a_cast_and_darkness_are_undone(seed):
    light = np.random.default_rng(seed).uniform(0.5, 1, 3)
    np.testing.assert_allclose(neutral_gains(street(seed)), 1, atol=0.03)
    mended = neutral_gains(scaled(street(seed), light)) * light
    np.testing.assert_allclose(mended, mended.mean(), rtol=0.02)
    assert mended.mean() > light.prod() ** (1 / 3)


@pytest.mark.parametrize("floor", [(60, 150, 50), (190, 70, 50), (40, 90, 200)])
def test_a_coloured_floor_is_no_cast(floor):
    frame = np.full((240, 320, 3), floor, np.uint8)
    frame[100:160, 40:60], frame[100:160, 200:220], frame[200:204] = 235, 20, 235
    gains = neutral_gains(frame)
    np.testing.assert_allclose(gains, gains.mean(), rtol=0.03)


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("size", [(1, 1), (50, 3)])
def test_a_blank_frame_stays_blank(level, size):
    frame = np.full((*size, 3), level, np.uint8)
    assert (scaled(frame, neutral_gains(frame)) == level).all()


@pytest.mark.parametrize(
    ("colour", "name"),
    [
        ((255, 0, 0), "red"),
        ((255, 230, 0), "yellow"),
        ((0, 130, 50), "green"),
        ((255, 255, 255), "white"),
        ((130, 40, 160), "purple"),
    ],
)
def test_each_part_has_its_own_colour(colour, name):
    crop = np.zeros((90, 30, 3), np.uint8)
    crop[:45] = colour
    shares = colour_shares(crop)
    named = dict(zip(PARTS, np.take(COLOUR_NAMES, shares.argmax(1)), strict=True))
    assert (named["torso"], named["legs"]) == (name, "black")
    np.testing.assert_allclose(shares.sum(1), 1, atol=1e-4)
