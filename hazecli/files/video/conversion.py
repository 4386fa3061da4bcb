"""Between a video frame's planes and full-range RGB.

The arithmetic is that of ITU-T H.273, done by OpenCV. FFmpeg's scaler only repacks: its own conversions are off by a
level or more, which a dark frame's gain would multiply, and its exact mode turns 10-bit 4:2:0 purple.
"""

import re
from dataclasses import dataclass
from functools import cache

import av
import cv2
import numpy as np
from av.codec import find_best_pix_fmt_of_list
from av.video.format import names as pixel_formats
from av.video.reformatter import ColorRange, VideoReformatter

from hazecli.errors import HazeError
from hazecli.imaging.pixels import converted, white_level

IDENTITY, BT709, UNSPECIFIED, BT601, YCGCO, BT2020 = 0, 1, 2, 6, 8, 9  # H.273's matrix coefficients
LUMA_WEIGHTS = {  # matrix coefficients: the weights of red and blue
    BT709: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    BT601: (0.299, 0.114),
    7: (0.212, 0.087),
    BT2020: (0.2627, 0.0593),
}
PLANAR = sorted(name for name in pixel_formats if re.fullmatch(r"(yuv[aj]?4\d\dp|gbra?p|gray)((9|1[0246])le)?", name))


def has_alpha(format: av.VideoFormat) -> bool:
    return any(component.is_alpha for component in format.components)


def is_rgb(format: av.VideoFormat) -> bool:
    return format.is_rgb or format.has_palette


@cache
def planar(pix_fmt: str) -> av.VideoFormat:
    """The format with a plane for each component that holds the same values."""
    format = av.VideoFormat(pix_fmt)
    if pix_fmt in PLANAR or format.has_palette:
        return av.VideoFormat("gbrp") if format.has_palette else format
    family = [name for name in PLANAR if name.startswith("gbr") == is_rgb(format) and "j" not in name]
    best = find_best_pix_fmt_of_list(family, format, has_alpha(format))[0]
    assert best
    return best


def planes_of(frame: av.VideoFrame) -> list[np.ndarray]:
    """Views (h, w) of a planar frame's samples."""
    dtype = np.uint8 if frame.format.components[0].bits <= 8 else np.uint16
    return [
        np.ndarray((plane.height, plane.width), dtype, plane, strides=(plane.line_size, dtype().itemsize))  # type: ignore[arg-type]
        for plane in frame.planes
    ]


@dataclass(frozen=True)
class Coding:
    """How a frame's samples stand for colours. The names and numbers are FFmpeg's."""

    width: int
    height: int
    pix_fmt: str
    colorspace: int
    color_range: int
    color_primaries: int
    color_trc: int

    @classmethod
    def of(cls, frame: av.VideoFrame) -> Coding:
        name, rgb = frame.format.name, is_rgb(frame.format)
        full = name.startswith("yuvj") or (not frame.color_range and (rgb or name.startswith(("gray", "ya"))))
        matrix = IDENTITY if rgb else frame.colorspace or UNSPECIFIED
        color_range = int(ColorRange.JPEG) if full else frame.color_range
        return cls(frame.width, frame.height, name, matrix, color_range, frame.color_primaries, frame.color_trc)

    @property
    def bits(self) -> int:
        return planar(self.pix_fmt).components[0].bits

    def signal_matrix(self) -> np.ndarray:
        """(3, 3), from RGB to the planes' signals. Untagged video is BT.709 if it is HD, as players take it."""
        if self.colorspace == IDENTITY:
            return np.eye(3)[[1, 2, 0]]
        if self.colorspace == YCGCO:
            return np.array([[1, 2, 1], [-1, 2, -1], [2, 0, -2]]) / 4
        usual = BT709 if self.width >= 1280 or self.height > 576 else BT601
        if not (weights := LUMA_WEIGHTS.get(usual if self.colorspace == UNSPECIFIED else self.colorspace)):
            raise HazeError(f"its colour matrix, number {self.colorspace} of ITU-T H.273, is not supported")
        red, blue = weights
        luma = np.array([red, 1 - red - blue, blue])
        return np.stack([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])

    def matrix(self, white: float) -> np.ndarray:
        """Affine (4, 4), from RGB with its white at `white` to the stored codes."""
        step, full = 2 ** (self.bits - 8), self.color_range == ColorRange.JPEG
        luma = (2**self.bits - 1, 0) if full else (219 * step, 16 * step)
        chroma = luma if self.colorspace == IDENTITY else (2**self.bits - 1 if full else 224 * step, 128 * step)
        scales, offsets = np.array([luma, chroma, chroma]).T[..., None]
        return np.block([[self.signal_matrix() * scales / white, offsets], [np.zeros(3), 1]])


def chroma_steps(format: av.VideoFormat) -> tuple[int, int]:
    """How many pixels share a chroma sample, across and down."""
    return 4 // format.chroma_width(4), 4 // format.chroma_height(4)


def repeated(plane: np.ndarray, across: int, down: int) -> np.ndarray:
    """Each sample so many times. Merging copies is five times as fast as resizing to the nearest sample."""
    return cv2.merge([plane] * across).reshape(len(plane), -1).repeat(down, 0)


def is_neutral(chroma: list[np.ndarray], middle: int) -> bool:
    return all(plane.min() == middle == plane.max() for plane in chroma)


def to_rgb(frame: av.VideoFrame) -> np.ndarray:
    """(H, W, 1, 3 or 4) as stored, not turned upright: uint8, or uint16 if the frame has more than 8 bits.

    Chroma is repeated, and `from_rgb` averages it, so that there and back blurs nothing.
    """
    coding, format = Coding.of(frame), planar(frame.format.name)
    planes = planes_of(VideoReformatter().reformat(frame, format=format.name, threads=1))
    white = white_level(planes[0].dtype)
    matrix = coding.matrix(white)
    if len(planes) == 1 or (coding.colorspace != IDENTITY and is_neutral(planes[1:3], 2 ** (coding.bits - 1))):
        grey = cv2.transform(planes[0], np.array([[1, -matrix[0, 3]]]) / matrix[0, :3].sum())
        if len(planes) == 1:
            return grey[..., None]
        rgb = cv2.merge([grey] * 3)  # exactly equal, which the matrix's rounding would not leave them
    else:
        chroma = (repeated(plane, *chroma_steps(format)) for plane in planes[1:3])
        codes = cv2.merge([planes[0], *(plane[: frame.height, : frame.width] for plane in chroma)])
        rgb = cv2.transform(codes, np.linalg.inv(matrix)[:3])
    if len(planes) == 3:
        return rgb
    return np.dstack([rgb, cv2.transform(planes[3], np.array([[white / (2**coding.bits - 1)]]))])


def from_rgb(image: np.ndarray, coding: Coding, reused: av.VideoFrame | None = None) -> av.VideoFrame:
    """A frame of `image`, which is (H, W, 1, 3 or 4), uint8 or uint16, at the coding's size.

    If `reused` has that coding, it is filled and returned, so that its captions and other side data stay with it.
    """
    format, top = planar(coding.pix_fmt), 2**coding.bits - 1
    if reused and format.name == coding.pix_fmt and Coding.of(reused) == coding:
        (frame := reused).make_writable()
    else:
        frame = av.VideoFrame(coding.width, coding.height, format.name)
        frame.colorspace, frame.color_range = coding.colorspace, coding.color_range
    image = converted(image, np.uint16) if coding.bits > 8 else image
    planes, white = planes_of(frame), white_level(image.dtype)
    rgb = cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.shape[2] == 1 else np.ascontiguousarray(image[..., :3])
    matrix = coding.matrix(white)[:3]
    codes = cv2.transform(rgb, matrix)
    planes[0][:] = cv2.extractChannel(codes, 0)
    if len(planes) > 1:
        if planes[1].shape != planes[0].shape:
            (across, down), (height, width) = chroma_steps(format), planes[1].shape
            if coding.height % down or coding.width % across:
                rgb = np.pad(rgb, ((0, -coding.height % down), (0, -coding.width % across), (0, 0)), "edge")
            codes = cv2.transform(cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA), matrix)
        for plane, chroma in zip(planes[1:3], cv2.split(codes)[1:], strict=True):
            plane[:] = chroma if top == white else np.minimum(chroma, top)
    if len(planes) == 4:
        planes[3][:] = np.rint(image[..., 3] * np.float32(top / white)) if image.shape[2] == 4 else top
    return VideoReformatter().reformat(frame, format=coding.pix_fmt, threads=1)
