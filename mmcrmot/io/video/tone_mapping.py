"""HLG, PQ and wide-gamut video as ordinary BT.709 pictures, after ITU-R BT.2100 and BT.2408."""

from functools import cache

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter

from mmcrmot.threads import scaler_threads

_HDR = (ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084)
_WHITE = 203  # nits of a white surface in HDR video
_KNEE = 0.75  # of white; brighter light is compressed, so that sunlit clothes keep their colour
_GAMMA = 2.4
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593])
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


def needs_tone_mapping(frame: av.VideoFrame) -> bool:
    return frame.color_trc in _HDR or frame.color_primaries == ColorPrimaries.BT2020


def tone_mapped(
    frame: av.VideoFrame, size: tuple[int, int], converter: VideoReformatter
) -> av.VideoFrame:
    """The frame in SDR, as RGBA of this width and height."""
    rgba = converter.reformat(frame, *size, "rgba", threads=scaler_threads()).to_ndarray()
    codes = rgba.view("<u4")[..., 0] & 0xFFFFFF
    wide = frame.color_primaries != ColorPrimaries.BT709
    table = _table(frame.color_trc, wide)
    pixels = table.take(codes)
    if not pixels.all():
        new = np.unique(codes[pixels == 0])
        colours = _to_sdr((new[:, None] >> (0, 8, 16) & 255) / 255, frame.color_trc, wide)
        table[new] = np.rint(255 * colours).astype(int) @ (1, 1 << 8, 1 << 16) | 255 << 24
        pixels = table.take(codes)
    return av.VideoFrame.from_numpy_buffer(pixels[..., None].view(np.uint8), "rgba")


@cache
def _table(transfer: int, wide: bool) -> np.ndarray:
    """The RGBA for each 24-bit colour, or 0 until it is first seen. Footage shows few of them."""
    return np.zeros(1 << 24, "<u4")


def _to_sdr(signal: np.ndarray, transfer: int, wide: bool) -> np.ndarray:
    """(N, 3) R'G'B' from 0 to 1, in and out."""
    if transfer == ColorTrc.ARIB_STD_B67:
        light = _hlg_nits(signal) / _WHITE
    elif transfer == ColorTrc.SMPTE2084:
        light = _pq_nits(signal) / _WHITE
    else:
        light = signal**_GAMMA
    if wide:
        light = np.maximum(light @ _BT2020_TO_BT709.T, 0)
    if transfer in _HDR:
        # Reinhard's curve above the knee, on the brightest channel, which keeps the hue.
        peak = np.maximum(light.max(1, keepdims=True), _KNEE)
        excess = (peak - _KNEE) / (1 - _KNEE)
        light = light * (_KNEE + (1 - _KNEE) * excess / (1 + excess)) / peak
    return np.minimum(light, 1) ** (1 / _GAMMA)


def _hlg_nits(signal: np.ndarray) -> np.ndarray:
    """On the reference display, whose peak is 1000 nits."""
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, upper)
    return 1000 * scene * (scene @ _LUMINANCE)[:, None] ** 0.2


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    root = signal ** (1 / 78.84375)
    ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
    return 10_000 * ratio ** (1 / 0.1593017578125)
