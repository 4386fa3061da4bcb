"""Frames and video files for the tests."""

from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation
from samples import clean

OPTIONS = {
    "libvpx-vp9": {"lossless": "1"},
    "libx264": {"crf": "4"},
    "libx265": {"x265-params": "log-level=none", "crf": "2"},
}
EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT  # for 8-bit RGB only
TICK = Fraction(1, 1000)


def pan(scene, count, width, height, step=3, noise=2.0):
    """Noisy 8-bit windows that move `step` pixels to the right in each frame."""
    rng = np.random.default_rng(0)
    windows = (scene[:height, n * step : n * step + width] for n in range(count))
    return [np.rint(rng.normal(window, noise)).clip(0, 255).astype(np.uint8) for window in windows]


def dark_pan(count=6, width=96, height=64):
    return pan(0.2 * clean(width + 3 * count, height), count, width, height)


def jitter(frames, step=3, side=96):
    """The root mean square of the change from frame to frame in the level of patches that follow the scene."""
    width = frames[0].shape[1] - step * len(frames)
    still = [frame[:, step * (len(frames) - n) :][:, :width].astype(np.float32) for n, frame in enumerate(frames)]
    grid = max(width // side, 1), max(len(frames[0]) // side, 1)
    levels = np.array([cv2.resize(x.mean(-1) if x.ndim == 3 else x, grid, interpolation=cv2.INTER_AREA) for x in still])
    return float(np.sqrt(np.square(np.diff(levels, axis=0)).mean()))


def frame_of(pixels, context):
    format = "gray" if pixels.ndim == 2 else {3: "rgb24", 4: "rgba"}[pixels.shape[2]]
    colour = {"dst_colorspace": context.colorspace, "dst_color_range": context.color_range}
    return av.VideoFrame.from_ndarray(pixels, format).reformat(format=context.pix_fmt, interpolation=EXACT, **colour)


def rgb(frame):
    """By FFmpeg, as a player would show it."""
    return frame.to_ndarray(format="rgb24", interpolation=EXACT).astype(int)


def write_video(
    path, frames, codec="libx264", pix_fmt="yuv420p", times=None, sound=None, rotation=0, tags=(), muxer=None, **colour
):
    """`times` are in milliseconds, and `sound` is a codec; it lasts as long as the frames, or `sound_seconds`."""
    samples = round(48000 * colour.pop("sound_seconds", len(frames) / 25))
    with av.open(f"file:{path}", "w", container_options=muxer) as container:
        container.metadata.update(tags)
        video = container.add_stream(codec, 25, colour.pop("options", OPTIONS.get(codec)))
        context = video.codec_context
        context.height, context.width = (
            frames[0].shape[:2] if isinstance(frames[0], np.ndarray) else (frames[0].height, frames[0].width)
        )
        context.pix_fmt, context.time_base = pix_fmt, Fraction(1, 25) if times is None else TICK
        for name, value in colour.items():
            setattr(context, name, value)
        if rotation:
            video.set_display_rotation(rotation)
        audio = sound and container.add_stream(sound, 48000, layout="mono")
        for n, pixels in enumerate(frames):
            frame = pixels if isinstance(pixels, av.VideoFrame) else frame_of(pixels, context)
            frame.pts, frame.time_base = n if times is None else times[n], context.time_base
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
        if audio:
            tone = av.AudioFrame.from_ndarray(np.sin(np.arange(samples, dtype=np.float32) / 9)[None] / 2, "flt", "mono")
            tone.sample_rate, tone.pts = 48000, 0
            container.mux(audio.encode(tone) + audio.encode(None))


def read_video(path):
    with av.open(f"file:{path}") as container:
        return list(container.decode(video=0))


def times_of(path):
    """When the frames are shown. AVI has just the order of its packets."""
    with av.open(f"file:{path}") as container:
        packets = [packet for packet in container.demux(video=0) if packet.size]
        return sorted(float((p.dts if container.format.name == "avi" else p.pts) * p.time_base) for p in packets)


def sound_of(path):
    with av.open(f"file:{path}") as container:
        return [(round(p.pts * p.time_base, 3), bytes(p)) for p in container.demux(audio=0) if p.size]
