"""Pictures and frames for the tests."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import skimage.data
import tifffile

from hazecli.files.metadata.adobe_rgb import matrix_profile

SONY = (90, 45, 135, 0)
ANGLES = (0, 45, 90, 135)


@cache
def _clean(name):
    return getattr(skimage.data, name)()


def clean(width=300, height=200, name="coffee"):
    return cv2.resize(_clean(name), (width, height), interpolation=cv2.INTER_AREA)


def hazy(photo):
    t = np.linspace(0.35, 0.65, len(photo))[:, None, None]
    return np.rint(photo * t + 215 * (1 - t)).astype(np.uint8)


def dark(photo, noise=2.0):
    grain = np.random.default_rng(0).normal(0, noise, photo.shape)
    return np.rint(photo * 0.18 + grain).clip(0, 255).astype(np.uint8)


def save(path, pixels):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    order = [2, 1, 0, 3][: pixels.shape[2]] if pixels.ndim == 3 else slice(None)
    suffix = path.suffix.lower() if path.suffix.lower() in (".jpg", ".png", ".tif", ".bmp", ".webp") else ".png"
    path.write_bytes(cv2.imencode(suffix, np.ascontiguousarray(pixels[..., order]))[1].tobytes())
    return path


def save_packed(path, values, bits, **options):
    """A TIFF of grey or RGB `values` with so many bits each, which tifffile packs only with imagecodecs."""
    stream = np.unpackbits(values.astype(">u2")[..., None].view(np.uint8), axis=-1)[..., -bits:]
    strip = np.packbits(stream.reshape(len(values), -1), axis=1).tobytes()
    tifffile.imwrite(path, shape=values.shape, dtype=np.uint16, rowsperstrip=len(values), metadata=None, **options)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        page = tiff.pages.first
        page.tags["BitsPerSample"].overwrite((bits,) * page.samplesperpixel)
        page.tags["StripByteCounts"].overwrite(len(strip))
        tiff.filehandle.seek(page.dataoffsets[0])
        tiff.filehandle.write(strip)


def load(path):
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]] if pixels.ndim == 3 else pixels


def outputs(folder="enhanced"):
    """Name: bytes of the files that a user sees."""
    files = [path for path in Path(folder).rglob("*") if path.is_file() and ".hazecli" not in path.parts]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def psnr(a, b, white=255):
    return 10 * np.log10(white**2 / max(np.mean((a.astype(float) - b) ** 2), 1e-12))


def scene_s0(width=192, height=160):
    """Linear, with deep shadows, and soft as a lens makes it."""
    grey = cv2.GaussianBlur(clean(width, height, "astronaut").mean(-1) / 255, (0, 0), 1)
    return 0.02 + grey**2


def malus(s0, dolp, aop_degrees):
    """{angle: intensity} behind ideal polarizers."""
    return {a: s0 / 2 * (1 + dolp * np.cos(2 * np.radians(a - aop_degrees))) for a in ANGLES}


def mosaic_of(angles, layout=SONY):
    mosaic = np.empty(angles[0].shape[:2])
    rows, columns = np.indices(mosaic.shape)
    for (y, x), angle in zip(np.ndindex(2, 2), layout, strict=True):
        plane = angles[angle]
        plane = plane[rows, columns, rows // 2 % 2 + columns // 2 % 2] if plane.ndim == 3 else plane
        mosaic[y::2, x::2] = plane[y::2, x::2]
    return mosaic


def codes(values, dtype=np.uint16):
    return np.rint(values * np.iinfo(dtype).max).astype(dtype)


def with_shot_noise(mosaic, electrons, seed=0):
    rng, exposure = np.random.default_rng(seed), electrons / mosaic.mean()
    return ((rng.poisson(mosaic * exposure) + rng.normal(0, 2.4, mosaic.shape)) / exposure).clip(0)


def turn_degrees(aop, expected_degrees):
    return np.abs((np.degrees(aop) - expected_degrees + 90) % 180 - 90)


def icc_profile(gamma, colorants):
    """A version 2 display profile. `colorants` are XYZ under D50 of red, green and blue; None makes a grey one."""
    profile = matrix_profile(b"Test", gamma, colorants or np.eye(3))
    return profile if colorants else profile.replace(b"RGB ", b"GRAY").replace(b"rTRC", b"kTRC")
