"""Write small videos and image folders for tests."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image

from mmcrmot.io.views import read_frames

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
    tick=Fraction(1, 1000),
    pixel_aspect=None,
):
    """Encode (H, W, 3) uint8 RGB frames and return the path.

    `times` gives each frame's second, for a variable rate, to the nearest `tick`. `rotation`
    (degrees anticlockwise) and `mirrored` only tag the stream.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    rate = Fraction(rate).limit_denominator(10_000)
    time_base = 1 / rate if times is None else tick
    with av.open(str(path), "w", container_options=container_options or {}) as container:
        sound = container.add_stream("aac", rate=8000, layout="mono") if audio_seconds else None
        stream = container.add_stream(codec, rate=rate, options=options or {})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = pix_fmt
        stream.codec_context.time_base = time_base
        if pixel_aspect:
            stream.codec_context.sample_aspect_ratio = pixel_aspect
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


def restamp(source, path, times):
    """Copy a video without B-frames, giving each frame its second. Encoders refuse equal ones."""
    with av.open(str(source)) as original, av.open(str(path), "w") as copy:
        stream = copy.add_stream_from_template(original.streams.video[0])
        packets = (packet for packet in original.demux() if packet.size)
        for packet, time in zip(packets, times, strict=True):
            packet.pts = packet.dts = round(time / packet.time_base)
            packet.stream = stream
            copy.mux(packet)
    return path


def write_tracks_in_one_file(path, *tracks, dispositions=()):
    """Each sequence of RGB frames as a video stream of its own, all of the same duration."""
    longest = max(map(len, tracks))
    with av.open(str(path), "w") as container:
        streams = [container.add_stream("mjpeg", rate=10, pix_fmt="yuvj420p") for _ in tracks]
        for stream, frames in zip(streams, tracks, strict=True):
            stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        for stream, disposition in zip(streams, dispositions, strict=False):
            stream.disposition = disposition
        for stream, frames in zip(streams, tracks, strict=True):
            for index, image in enumerate(frames):
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
                frame.pts = index * longest // len(frames)
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
    return path


def all_numbers(view):
    """What each frame of a view of `numbered_frames` shows."""
    numbers = range(view.first_frame, view.last_frame + 1)
    return [number_of(image) for image in read_frames(view, numbers)]


def event_times(rate, counts, gap):
    """Each frame's second, for events of so many frames that start `gap` seconds apart."""
    return np.concatenate([gap * k + np.arange(count) / rate for k, count in enumerate(counts)])


def write_images(folder, frames, name="{:06d}.png", first=1):
    """Save RGB frames under numbered names and return the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, image in enumerate(frames, first):
        Image.fromarray(image).save(folder / name.format(number))
    return folder
