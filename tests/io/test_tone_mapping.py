import av
import numpy as np
import pytest
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc

from mmcrmot.io.views import open_scene, open_view, read_frames
from mmcrmot.structures import Tracks
from mmcrmot.visualization.mosaic import MosaicJob, layout_of, write_mosaics

PATCH = 32
COLOURS = np.random.default_rng(0).integers(50, 215, (4, 6, 3))
BT709_TO_BT2020 = np.array(
    [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
)


def hlg(light):
    display = light * 203 / 1000
    scene = display * (display @ (0.2627, 0.6780, 0.0593))[..., None] ** (-1 / 6)
    upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)


def pq(light):
    power = (light * 203 / 10_000) ** (2610 / 16384)
    return ((3424 + 2413 * 32 * power) / (4096 + 2392 * 32 * power)) ** (2523 / 32)


CURVES = {
    ColorTrc.ARIB_STD_B67: hlg,
    ColorTrc.SMPTE2084: pq,
    ColorTrc.BT2020_10: lambda light: light ** (1 / 2.4),
}


def write_chart(path, signal, pix_fmt, matrix, levels=ColorRange.MPEG, **tags):
    """A lossless video of R'G'B' patches."""
    picture = np.rint(signal * 65535).astype(np.uint16).repeat(PATCH, 0).repeat(PATCH, 1)
    frame = av.VideoFrame.from_ndarray(picture, "rgb48le")
    frame = frame.reformat(format=pix_fmt, dst_colorspace=matrix, dst_color_range=levels)
    size = dict(width=frame.width, height=frame.height)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=25, options={"qp": "0"})
        settings = size | tags | dict(pix_fmt=pix_fmt, colorspace=matrix, color_range=levels)
        for name, value in settings.items():
            setattr(stream.codec_context, name, value)
        container.mux(stream.encode(frame) + stream.encode())
    return path


def write_wide(path, transfer, brightness=1):
    signal = CURVES[transfer](brightness * (COLOURS / 255) ** 2.4 @ BT709_TO_BT2020.T)
    tags = dict(color_trc=transfer, color_primaries=ColorPrimaries.BT2020)
    return write_chart(path, signal, "yuv420p10le", Colorspace.BT2020, **tags)


def patches(path):
    (image,) = read_frames(open_view(path), [1])
    return image[PATCH // 2 :: PATCH, PATCH // 2 :: PATCH].astype(int)


@pytest.mark.parametrize("transfer", CURVES)
def test_hdr_and_wide_gamut_video_has_the_colours_of_sdr(tmp_path, transfer):
    errors = np.abs(patches(write_wide(tmp_path / "wide.mp4", transfer)) - COLOURS)
    assert errors.mean() < 4 and errors.max() < 15


def test_highlights_keep_their_hue(tmp_path):
    bright = patches(write_wide(tmp_path / "sunlit.mp4", ColorTrc.ARIB_STD_B67, brightness=4))
    shares = [each / each.max(-1, keepdims=True) for each in (bright, COLOURS)]
    np.testing.assert_allclose(*shares, atol=0.06)


@pytest.mark.parametrize("levels", [ColorRange.MPEG, ColorRange.JPEG])
@pytest.mark.parametrize("matrix", [Colorspace.ITU601, Colorspace.ITU709])
def test_the_matrix_and_range_are_honoured(tmp_path, matrix, levels):
    path = write_chart(tmp_path / "sdr.mp4", COLOURS / 255, "yuv420p", matrix, levels)
    np.testing.assert_allclose(patches(path), COLOURS, atol=4)


def test_the_mosaic_shows_hdr_in_the_colours_of_sdr(tmp_path):
    scene = open_scene([write_wide(tmp_path / "hlg.mp4", ColorTrc.ARIB_STD_B67)])
    write_mosaics(scene, [MosaicJob(tmp_path / "mosaic.mp4", "", Tracks.empty())])
    (image,) = read_frames(open_view(tmp_path / "mosaic.mp4"), [1])
    layout = layout_of(scene)
    (tile,) = layout.tiles
    rows = tile.top + (np.arange(4) + 0.6) * tile.height / 4
    columns = tile.left + (np.arange(6) + 0.5) * tile.width / 6
    shown = image[-layout.height :][np.ix_(rows.astype(int), columns.astype(int))]
    assert np.median(np.abs(shown - COLOURS)) < 4
