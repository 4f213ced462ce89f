"""Write small videos and image folders for tests."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image

BITS = 8


def numbered_frames(count, width=64, height=48):
    """RGB frames that show their number, from 1, as stripes which survive any codec."""
    stripe = np.arange(width) * BITS // width
    rows = (np.arange(1, count + 1)[:, None] >> stripe & 1) * 160 + 40
    return np.broadcast_to(rows[:, None, :, None], (count, height, width, 3)).astype(np.uint8)


def number_of(image):
    """The number that a frame of `numbered_frames` shows."""
    height, width = image.shape[:2]
    centres = ((np.arange(BITS) + 0.5) * width / BITS).astype(int)
    return int((image[height // 2, centres].mean(axis=1) > 120) @ (1 << np.arange(BITS)))


def write_video(
    path,
    frames,
    rate=25,
    codec="libx264",
    pix_fmt="yuv420p",
    times=None,
    rotation=0,
    mirrored=False,
    audio_seconds=0,
    timecode=None,
    options=None,
    container_options=None,
):
    """Encode (H, W, 3) uint8 RGB frames and return the path.

    `times` gives each frame's second, for a variable rate. `rotation` (degrees anticlockwise)
    and `mirrored` only tag the stream.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    rate = Fraction(rate).limit_denominator(10_000)
    time_base = 1 / rate if times is None else Fraction(1, 1000)
    with av.open(str(path), "w", container_options=container_options or {}) as container:
        sound = container.add_stream("aac", rate=8000, layout="mono") if audio_seconds else None
        stream = container.add_stream(codec, rate=rate, options=options or {})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = pix_fmt
        stream.codec_context.time_base = time_base
        if timecode:  # MOV stores it as a data stream
            stream.metadata["timecode"] = timecode
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        for index, image in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame.time_base = time_base
            frame.pts = index if times is None else round(times[index] / time_base)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if sound:
            silence = np.zeros((1, round(8000 * audio_seconds)), np.float32)
            samples = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
            samples.sample_rate, samples.pts = 8000, 0
            container.mux(sound.encode(samples) + sound.encode())
    return path


def write_images(folder, frames, name="{:06d}.png", first=1):
    """Save RGB frames under numbered names and return the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, image in enumerate(frames, first):
        Image.fromarray(image).save(folder / name.format(number))
    return folder
