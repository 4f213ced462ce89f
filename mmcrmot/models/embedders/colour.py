"""Appearance as colour statistics."""

from collections.abc import Sequence

import cv2
import numpy as np

from mmcrmot.models.embedders.base import Embedder
from mmcrmot.registry import MODELS

_WIDTH, _HEIGHT = 12, 48
# Bin centres on OpenCV's 8-bit Lab scale. Most clothes are dark and dull, so bins crowd there.
_LIGHTNESS = np.array([10, 45, 90, 150, 225])
_CHROMA = 128 + np.array([-28, -9, 0, 9, 28])
_GRADIENT_BANDS = 12
_GRADIENT_GAINS = np.array([1, 3, 3])  # clothes differ far less in a and b than in lightness


def _soft_bins(centres: np.ndarray) -> np.ndarray:
    """(256, bins): each level shared between the two nearest centres."""
    shares = [np.interp(np.arange(256), centres, peak) for peak in np.eye(len(centres))]
    return np.stack(shares, axis=1).astype(np.float32)


def _band_weights(bands: int) -> np.ndarray:
    """(bands, pixels), which sum to 1 in all."""
    across = np.exp(-0.5 * (np.linspace(-1, 1, _WIDTH) / 0.3) ** 2)
    # From the hair to the shins; between the feet there is mostly background.
    middles = np.linspace(0.08, 0.88, bands)[:, None]
    down = np.exp(-0.5 * ((np.linspace(0, 1, _HEIGHT) - middles) / (0.4 / bands)) ** 2)
    weights = (down[:, :, None] * across).reshape(bands, -1)
    return (weights / weights.sum()).astype(np.float32)


def _small_lab(crops: Sequence[np.ndarray]) -> np.ndarray:
    """(crops, pixels, 3)."""
    small = [cv2.resize(c, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA) for c in crops]
    return cv2.cvtColor(np.stack(small).reshape(len(crops), -1, 3), cv2.COLOR_RGB2LAB)


def colour_gradients(crop: np.ndarray) -> np.ndarray:
    """How the Lab colour changes from each band of an RGB crop to the next, from head to foot.

    A tint or another exposure moves a histogram to other bins, but leaves these changes much alike.
    """
    weights = _band_weights(_GRADIENT_BANDS)
    bands = weights @ _small_lab([crop])[0] / weights.sum(1, keepdims=True)
    return (np.diff(bands, axis=0) * _GRADIENT_GAINS).ravel()


@MODELS.register_module()
class ColourEmbedder(Embedder):
    """Soft Lab histograms of horizontal bands, weighted toward the middle of the crop."""

    def __init__(self, bands: int = 6) -> None:
        super().__init__()
        self._lightness, self._chroma = _soft_bins(_LIGHTNESS), _soft_bins(_CHROMA)
        self._weights = _band_weights(bands)

    def for_worker(self) -> ColourEmbedder:
        return self

    def embed(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        lab = _small_lab(crops)
        hue = self._chroma[lab[..., 1], :, None] * self._chroma[lab[..., 2], None, :]
        lightness = self._weights[:, None] * self._lightness[lab[:, None, :, 0]].swapaxes(2, 3)
        histograms = lightness @ hue.reshape(len(crops), 1, _WIDTH * _HEIGHT, -1)
        # The shares sum to 1, so their roots are a unit vector.
        return np.sqrt(histograms).reshape(len(crops), -1)
